package scenarios

import (
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const hintUnsteady = "It passes in some runs, and is fulfilled only if it passes in all."

// isAwaited reports whether a scenario describes a feature that the baseline lacks. One that has passed there is an ordinary scenario.
func isAwaited(file wire.FileResult) bool {
	return file.Unbuilt && wire.Failed(file.Runs[wire.Baseline]) == len(file.Runs[wire.Baseline])
}

// awaitedOutcome adds up the runs of a scenario that is awaited. How a hidden one fares is told only once its feature is built, and
// then costs an attempt if it fails. Otherwise an author could try it for free.
func (p Phase) awaitedOutcome(file wire.FileResult) (_ decide.Outcome, hint string) {
	switch f := file.Failures(); {
	case p.Hidden && !slices.Contains(p.Features.Built, file.Meta.Awaiting):
		return decide.Awaiting, ""
	case f.OnChange() == 0:
		return decide.Fulfilled, ""
	case p.Hidden && f.OnChange() < f.Runs:
		return decide.NewlyFlaky, hintUnsteady
	case p.Hidden:
		return decide.Regressed, ""
	case f.OnChange() < f.Runs:
		return decide.Awaiting, hintUnsteady
	}
	return decide.Awaiting, ""
}

// replace gives the outcome Replaced to the scenarios that may fail, and returns all that any names. files are in their order.
func (p Phase) replace(files []wire.FileResult, scenarios []result.Scenario) map[string]check.Replacement {
	named := map[string]check.Replacement{}
	maps.Copy(named, p.Features.Replaced)
	noteReplacer := func(i int) {
		s := scenarios[i]
		for _, id := range files[i].Meta.Replaces {
			if id != s.ID && !named[id].Now {
				named[id] = check.Replacement{By: s.ID, Now: s.Outcome == decide.Fulfilled && !s.Quarantined}
			}
		}
	}
	for i, s := range scenarios {
		if s.Outcome != decide.Awaiting {
			noteReplacer(i)
		}
	}
	// One that only seemed to be awaiting, as it has itself been replaced, goes on replacing others.
	for more := true; more; {
		more = false
		for i, s := range scenarios {
			if r, found := named[s.ID]; found && s.Outcome != decide.Replaced && p.isReplaced(files[i], r) {
				scenarios[i], more = replaced(s, r), true
				noteReplacer(i)
			}
		}
	}
	return named
}

// isReplaced is true of a holdout whether or not it fails, as telling that would cost no attempt.
func (p Phase) isReplaced(file wire.FileResult, r check.Replacement) bool {
	f := file.Failures()
	return (p.Hidden || f.OnChange() > 0) && (r.Now || f.OnBaseline() == f.Runs)
}

func replaced(s result.Scenario, r check.Replacement) result.Scenario {
	s.Outcome, s.ReplacedBy, s.Feature, s.Hint, s.Intended = decide.Replaced, r.By, "", "", false
	if !r.Now {
		s.Tags = nil // they are about the change that replaced it, and would send every later one to a person
	}
	return s
}
