package mutation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check"
)

// How often a test has to fail with a mutant and pass without it, to be believed for the first time. After that, two failures
// are enough. However flaky a test is, it passes its first run and does that in under 1% of cases; with spare time, in under 0.1%.
const (
	leastFailures, leastPasses = 3, 3
	mostFailures, mostPasses   = 5, 6
	// spareTime bounds the runs beyond the least, in the whole check.
	spareTime = 2 * time.Second
	// maxSuspects bounds the failures that are looked into for one mutant.
	maxSuspects = 4
)

// effect is what a mutant did to a suite. The greater, the more that says of the suite.
type effect int

const (
	unbuilt effect = iota
	survived
	// stopped is a run that took too much time or memory.
	stopped
	crashed
	asserted
)

// notice is what became of a mutant.
type notice struct {
	how effect
	// by is nil unless chance has been ruled out, which is tried only for an effect that is wanted.
	by *standing
}

// standing is what is known of a test, a scenario or a reply, from the runs with no mutant.
type standing struct{ proven, flaky bool }

// suspect is something that failed with a mutant.
type suspect struct {
	id      string
	oneTest bool
	how     effect
	*standing
}

const stoppedID = "stopped"

// suspects lists a run's failures. One that is not a single test's depends on what ran, and so has a standing for each part.
func (su *suite) suspects(r check.RerunResult, p part) (all []suspect) {
	if r.Stopped {
		r.Failed = []check.Failure{{ID: stoppedID}}
	}
	for _, f := range r.Failed {
		key, how := f.ID, asserted
		if !f.OneTest {
			key += fmt.Sprint(p.tests, p.scenarios)
		}
		if su.standings[key] == nil {
			su.standings[key] = &standing{flaky: su.isUnreliable(f.ID)}
		}
		if r.Stopped {
			how = stopped
		} else if f.Crashed {
			how = crashed
		}
		all = append(all, suspect{f.ID, f.OneTest, how, su.standings[key]})
	}
	return all
}

func (su *suite) fails(r check.RerunResult, p part, f suspect) bool {
	return slices.ContainsFunc(su.suspects(r, p), func(other suspect) bool { return other.id == f.id })
}

// passes is true of a group that does not fail, but a test has to have run.
func (su *suite) passes(r check.RerunResult, p part, f suspect) bool {
	return !r.Stopped && !su.fails(r, p, f) && (r.Passed[f.id] || !f.oneTest)
}

// discredit takes in a run with no mutant. Whatever fails there notices nothing.
func (su *suite) discredit(r check.RerunResult, p part) {
	for _, f := range su.suspects(r, p) {
		f.flaky = true
	}
}

// tryOn runs a mutant past one suite.
func (s *session) tryOn(ctx context.Context, su *suite, m mutant, wanted effect) (notice, error) {
	dismissed := map[string]bool{}
	for try := range maxSuspects {
		p, first, built, err := s.firstRun(ctx, su, m, try == 0 && su.gainsByFailingFast())
		if err != nil || !built {
			return notice{how: unbuilt}, err
		}
		suspects := slices.DeleteFunc(su.suspects(first, p), func(f suspect) bool { return f.flaky || dismissed[f.id] })
		if len(suspects) == 0 {
			break
		}
		f := slices.MaxFunc(suspects, func(a, b suspect) int {
			return cmp.Or(cmp.Compare(min(a.how, wanted), min(b.how, wanted)), cmp.Compare(oneIf(a.proven), oneIf(b.proven)))
		})
		if f.how < wanted {
			return notice{how: f.how}, nil
		}
		found, err := s.confirm(ctx, su, m, p, f)
		if err != nil || found == confirmed {
			return notice{f.how, f.standing}, err
		}
		dismissed[f.id] = found == refuted
	}
	return notice{how: survived}, nil
}

// conclusion is what more runs have shown of a failure.
type conclusion int

const (
	refuted conclusion = iota
	confirmed
	// undecided means that the suite is now run in another way, and the mutant has to be tried again.
	undecided
)

// confirm sees whether a failure comes back with the mutant, which is in place, and stays away without it.
// The last failure follows the passes, so that a test which is only down for a while cannot look the same.
func (s *session) confirm(ctx context.Context, su *suite, m mutant, p part, f suspect) (conclusion, error) {
	if !su.whole {
		p.only = f.id
	}
	failsAgain := func() (bool, error) {
		r, err := s.side.runAgain(ctx, su, &m, p)
		return su.fails(r, p, f), err
	}
	if !f.proven {
		// The first failure and the last are apart from these.
		if failed, err := s.repeat(leastFailures-2, mostFailures-2, failsAgain); err != nil || !failed {
			return refuted, err
		}
		if found, err := s.passesWithout(ctx, su, m, p, f); err != nil || found != confirmed {
			return found, err
		}
		// The mutant may have to be compiled again, and is known not to hang.
		p.patient = p.patient || f.how != stopped
	}
	if failed, err := failsAgain(); err != nil || !failed {
		return refuted, err
	}
	if f.proven {
		s.credit(credit{f, su, p, m.path})
	}
	f.proven = true
	return confirmed, nil
}

// passesWithout sees whether a failure stays away once the mutant is taken out.
func (s *session) passesWithout(ctx context.Context, su *suite, m mutant, p part, f suspect) (found conclusion, _ error) {
	isUsed := false
	staysAway, err := s.repeat(leastPasses, mostPasses, func() (bool, error) {
		r, err := s.side.runWithout(ctx, su, m.path, p)
		passed := su.passes(r, p, f)
		if !passed && su.adapt(isUsed) {
			found = undecided
		} else {
			su.discredit(r, p)
		}
		isUsed = !su.needsFreshSide()
		return passed, err
	})
	if staysAway {
		return confirmed, err
	}
	return found, err
}

// repeat reports whether something holds so many times in a row, and up to most times while the spare time lasts.
func (s *session) repeat(least, most int, holds func() (bool, error)) (bool, error) {
	var took time.Duration
	for done := 0; done < least || done < most && took <= s.spare; done++ {
		began := time.Now()
		if ok, err := holds(); err != nil || !ok {
			return false, err
		}
		if took = time.Since(began); done >= least {
			s.spare -= took
		}
	}
	return true, nil
}
