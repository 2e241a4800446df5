package mutation

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/check/mutation/fault"
)

// A hunk gets up to triesPerHunk mutants that show something, out of attemptsPerHunk.
const (
	triesPerHunk    = 3
	attemptsPerHunk = 6
)

// tryHunks goes on until the mutants run out. A hunk is tried anew if the test that noticed its fault has since proved flaky.
func (s *session) tryHunks(ctx context.Context, hunks []*hunk) error {
	for again := true; again; {
		for _, h := range hunks {
			if h.state == unreached && s.hasMutantsLeft() {
				if err := s.tryHunk(ctx, h); err != nil {
					return err
				}
			}
		}
		if _, err := s.recheck(ctx); err != nil {
			return err
		}
		again = false
		for _, h := range hunks {
			if h.state == checked && h.noticer.flaky {
				h.state, again = unreached, true
			}
		}
	}
	return nil
}

func (s *session) hasMutantsLeft() bool { return s.tried < s.check.Coverage.Mutants }

// take counts one more mutant, unless there are none left.
func (s *session) take() bool {
	if !s.hasMutantsLeft() {
		return false
	}
	s.tried++
	return true
}

// tryHunk leaves the hunk unreached if the mutants run out, or if nothing that ran it can be run with a fault.
func (s *session) tryHunk(ctx context.Context, h *hunk) error {
	// A test that asserts nothing still fails if a fault ends the program. The author's own tests have to do better.
	wanted := crashed
	if h.onlyOwnTests {
		wanted = asserted
	}
	mutants := slices.DeleteFunc(slices.Clone(h.mutants), func(m mutant) bool { return len(s.suitesFor(h, m, 0)) == 0 })
	var weak *mutant
	survivors := 0
	for i := 0; i < min(len(mutants), attemptsPerHunk) && survivors < triesPerHunk; i++ {
		suites := s.suitesFor(h, mutants[i], survivors)
		if len(suites) == 0 {
			continue
		}
		if !s.take() {
			return nil
		}
		switch seen, err := s.try(ctx, suites, mutants[i], wanted); {
		case err != nil:
			return err
		case seen.by != nil:
			h.state, h.noticer = checked, seen.by
			return nil
		case seen.how == survived:
			if survivors++; h.unnoticed == nil {
				h.unnoticed = &mutants[i]
			}
		case seen.how != unbuilt && weak == nil:
			weak = &mutants[i]
		}
	}
	if weak != nil && (survivors == 0 || !h.onlyOwnTests) {
		seen, err := s.try(ctx, s.suites, *weak, stopped)
		if err != nil {
			return err
		}
		if seen.by != nil {
			h.state, h.noticer = checked, seen.by
			return nil
		}
		if h.unnoticed == nil {
			h.unnoticed = weak
		}
	}
	if h.unnoticed != nil {
		h.state = unchecked
	} else if len(mutants) > 0 {
		h.state = immutable
	}
	return nil
}

// suitesFor returns those that may notice a mutant. A test that sees only that there is some result does not make up for missing
// that new code is wrong, or does nothing. The scenarios do, as their replies have been compared whole with the baseline's.
func (s *session) suitesFor(h *hunk, m mutant, survivors int) []*suite {
	tooCoarse := (h.onlyOwnTests || h.isNewBranch) && survivors > 0 && m.Coarse && m.Kind == fault.Emptied
	return slices.DeleteFunc(slices.Clone(s.suites), func(su *suite) bool { return !su.reaches(m.at) || tooCoarse && !su.isScenarios() })
}

// try runs a mutant past the suites that reached it, until one notices it at least as firmly as wanted.
func (s *session) try(ctx context.Context, suites []*suite, m mutant, wanted effect) (best notice, _ error) {
	best.how = survived
	for _, su := range suites {
		if !su.reaches(m.at) {
			continue
		}
		seen, err := s.tryOn(ctx, su, m, wanted)
		if err != nil || seen.by != nil || seen.how == unbuilt {
			return seen, err
		}
		best.how = max(best.how, seen.how)
	}
	return best, nil
}
