package mutation

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// firstRun runs the part of a suite that reached a mutant's lines. If the fault does not arrive there, it builds more, and
// then runs more, and remembers that. built is false if the mutant does not compile or load.
// With failFast, the result may have just one failure, if that is a test's assertion which counts.
func (s *session) firstRun(
	ctx context.Context, su *suite, m mutant, failFast bool,
) (p part, r check.RerunResult, built bool, _ error) {
	if c, isCommand := su.runner.(*commandRunner); path.Ext(m.path) == ".go" && (!isCommand || c.ownService) {
		su.rebuilds[m.path] = max(su.rebuilds[m.path], quickRebuild)
	}
	for patient := false; ; {
		if p, _ = su.reaching(m.at); su.whole {
			p = part{}
		}
		p.patient = patient
		first := p
		first.failFast = failFast
		r, reached, err := s.side.run(ctx, su, &m, first)
		if errors.As(err, new(*side.Failure)) {
			if retry, err := s.side.blameBuild(ctx, su, m.path); !retry {
				return p, r, false, err
			}
			continue
		}
		_, loaded := reached[m.path]
		suspects := slices.DeleteFunc(su.suspects(r, p), func(f suspect) bool { return f.flaky })
		failed, firmly := len(suspects) > 0, slices.ContainsFunc(suspects, func(f suspect) bool { return f.oneTest && f.how == asserted })
		switch {
		case err == nil && failFast && len(r.Failed) > 0 && (!loaded || !firmly):
			failFast = false // a test that was left out may show more
		case err != nil, m.at.isIn(reached), loaded && failed:
			return p, r, true, err
		case r.Stopped && !patient && path.Ext(m.path) == ".go":
			patient = true // it was still compiling
		case failed:
			if sound, err := s.isSound(ctx, su, &m, p); err != nil || sound || su.whole {
				return p, r, !sound, err
			}
			su.whole = true
		case !loaded && s.side.buildMore(su, m.path):
		case !su.whole && !loaded:
			su.whole = true
		default:
			return p, r, true, nil
		}
	}
}

// isSound reports whether a part runs without a mutant, so that its failing to load one is that mutant's doing.
func (s *session) isSound(ctx context.Context, su *suite, like *mutant, p part) (bool, error) {
	key := fmt.Sprint(p.tests, p.scenarios)
	if su.sound[key] {
		return true, nil
	}
	r, err := s.side.runWithout(ctx, su, like.path, p)
	su.sound[key] = !r.Stopped && !slices.ContainsFunc(r.Failed, func(f check.Failure) bool { return !f.OneTest && su.counts(f.ID) })
	return su.sound[key], err
}

// buildMore moves on to the next rebuild that would do something, if there is one.
func (a *amender) buildMore(su *suite, file string) bool {
	for how := su.rebuilds[file] + 1; how <= cleanRebuild; how++ {
		if a.builds[how] != "" {
			su.rebuilds[file] = how
			return true
		}
	}
	return false
}

// blameBuild is called when a mutant's build has failed. If the build fails without it too, it has to be a clean one, and tried again.
func (a *amender) blameBuild(ctx context.Context, su *suite, file string) (retry bool, _ error) {
	how := su.rebuilds[file]
	key := suiteBuild{su, how}
	if a.working[key] {
		return false, nil
	}
	err := a.amend(ctx, su, a.sources, map[string][]byte{}, how)
	if a.working[key] = err == nil; errors.As(err, new(*side.Failure)) && a.buildMore(su, file) {
		return true, nil
	}
	return false, a.asGap(err)
}
