package behaviour

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/scenarios"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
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

// expected returns the endpoints that the fulfilled scenarios call. A scenario that passes on the base's tip is left out. Otherwise
// a branch from before a feature could build it a second time, and change those endpoints as it likes.
func (c Check) expected(ctx context.Context, e *check.Eval) diff.Expected {
	expected, fulfilled := diff.Expected{}, fulfilledIn(e)
	if len(fulfilled) > 0 && e.Given.NewerTip != "" && c.BuildsTip > 0 && e.MayUseSides() {
		onTip, err := c.runOnTip(ctx, e, fulfilled)
		if err != nil {
			e.Warn("no changed reply is expected, as the fulfilled scenarios could not be tried on the base branch's tip: %v", err)
			return expected
		}
		for _, file := range onTip {
			if file.Failure() == nil {
				e.Warn("%s passes on the base branch already, so no changed reply is expected for it: update the branch", file.ID)
				delete(fulfilled, file.ID)
			}
		}
	}
	for _, file := range e.Counted {
		if fulfilled[file.ID] {
			for _, endpoint := range file.Called {
				expected.Add(endpoint, file.Meta.Awaiting)
			}
		}
	}
	return expected
}

func (c Check) runOnTip(ctx context.Context, e *check.Eval, ids map[string]bool) ([]wire.FileResult, error) {
	e.Progress("building the base branch's tip, to see that the feature is new to it")
	built, discard, err := e.BuildSide(ctx, e.Given.NewerTip, nil)
	defer discard()
	if err != nil {
		return nil, err
	}
	tip := &check.Side{Side: built}
	if tip.Endpoint, err = tip.Start(ctx); err != nil {
		return nil, err
	}
	keeper, job := scenarios.NewKeeper(tip), e.Job
	job.Scenarios = slices.DeleteFunc(slices.Clone(job.Scenarios), func(file scenario.File) bool { return !ids[file.ID] })
	job.Targets, job.Runs, job.Spare, job.Diff, job.Holdouts = keeper.Targets(), 1, 0, false, 0
	return scenarios.RunJob(ctx, job, keeper, nil)
}
