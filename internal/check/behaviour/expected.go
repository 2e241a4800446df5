package behaviour

import (
	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

// fulfilledIn returns the ids of the scenarios that the change fulfils.
func fulfilledIn(e *check.Eval) map[string]bool {
	fulfilled := map[string]bool{}
	for _, s := range e.Result.Scenarios {
		if s.Outcome == decide.Fulfilled && !s.Quarantined {
			fulfilled[s.ID] = true
		}
	}
	return fulfilled
}

// expectedIn returns the endpoints that the fulfilled scenarios call.
func expectedIn(e *check.Eval) diff.Expected {
	expected, fulfilled := diff.Expected{}, fulfilledIn(e)
	for _, file := range e.Counted {
		if fulfilled[file.ID] {
			for _, endpoint := range file.Called {
				expected.Add(endpoint, file.Meta.Awaiting)
			}
		}
	}
	return expected
}
