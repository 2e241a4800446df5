package scenarios

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

var errNoTimeForAwaiting = decide.Gap{
	Code:  decide.EvalIncomplete,
	Cause: "the time ran out while the awaiting scenarios were tried on the baseline, each after a fresh start",
	Next:  "raise [eval] budget_seconds, or remove awaiting from the scenarios whose features are built",
}

// trialSide is a version of the service that is merged already, on which scenarios are tried one by one.
type trialSide struct {
	side *check.Side
	job  wire.Job
	// fresh is true until a scenario has run since its start.
	fresh bool
}

func (t *trialSide) startAfresh(ctx context.Context) (err error) {
	if !t.fresh {
		t.side.Endpoint, err = t.side.Start(ctx)
		t.fresh = err == nil
	}
	return err
}

// failsAfresh runs a scenario once, and again after a fresh start if it fails on a side that was used. One that cannot load does not fail.
func (t *trialSide) failsAfresh(ctx context.Context, file scenario.File) (bool, error) {
	wasFresh, job := t.fresh, t.job
	job.Scenarios, job.Targets = []scenario.File{file}, []wire.Target{wire.Target(t.side.Endpoint)}
	job.Runs, job.Spare, job.Diff, job.Apart, job.Holdouts = 1, 0, false, 0, 0
	t.fresh = false
	ran, err := RunJob(ctx, job, nil, nil)
	if err != nil || ran[0].LoadError != nil || ran[0].Failure() == nil {
		return false, err
	}
	if err := t.startAfresh(ctx); err != nil || wasFresh {
		return true, err
	}
	return t.failsAfresh(ctx, file)
}

// confirmOnTip takes for ordinary the scenarios that the change fulfils and that pass on the base's tip. Otherwise a branch from before
// a feature could build it a second time, and have its endpoints and what it replaces excused again.
func (c Check) confirmOnTip(ctx context.Context, e *check.Eval, files []wire.FileResult) error {
	fulfils := func(file wire.FileResult) bool {
		return file.LoadError == nil && isAwaited(file) && file.Failure() == nil && !c.quarantined(file)
	}
	if !slices.ContainsFunc(files, fulfils) {
		return nil
	}
	e.Result.FulfilledOn = e.Given.Tip
	if !c.Restartable || e.Given.Tip == e.Result.Provenance.Baseline {
		return nil
	}
	e.Progress("building the base branch's tip, to see that the feature is new to it")
	built, discard, err := e.BuildSide(ctx, e.Given.Tip, nil)
	defer discard()
	tip := trialSide{side: &check.Side{Side: built}, job: e.Job}
	if err == nil {
		err = tip.startAfresh(ctx)
	}
	for i, file := range files {
		if err != nil || !fulfils(file) {
			continue
		}
		source := e.Job.Scenarios[slices.IndexFunc(e.Job.Scenarios, func(f scenario.File) bool { return f.ID == file.ID })]
		if files[i].Unbuilt, err = tip.failsAfresh(ctx, source); err == nil && !files[i].Unbuilt {
			e.Warn("%s passes on the base branch already, so this change does not fulfil it: update the branch", file.ID)
		}
	}
	if err == nil || errors.Is(err, ctx.Err()) {
		return err
	}
	return check.Transient{Err: decide.Gap{
		Code: decide.EvalIncomplete, Cause: fmt.Sprintf("the fulfilled scenarios could not be tried on the base branch's tip: %v", err),
		Next: "update the branch, or run the check again",
	}}
}
