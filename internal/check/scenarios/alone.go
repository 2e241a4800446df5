package scenarios

import (
	"context"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// RunJob runs a job that has one side and no holdouts, outside an eval. With a keeper, an exit fails one
// scenario and the side is started again. A scenario that cannot load is no error: its result says so.
func RunJob(
	ctx context.Context, job wire.Job, keeper *Keeper, progress func(done, total int, result wire.FileResult),
) ([]wire.FileResult, error) {
	options := observer.Options{Progress: progress}
	if keeper != nil {
		options.Sides = keeper
	}
	return runAlone(ctx, options, job, keeper)
}

// RunMeasured is RunJob on the change's side, which has just been started. It records what each scenario reaches. The texts in their
// replies count once noteTexts is called, for the scenarios that have not been discounted by then.
func RunMeasured(ctx context.Context, e *check.Eval, job wire.Job) (_ []wire.FileResult, noteTexts func(), _ error) {
	keeper, measures := NewKeeper(&e.PR), check.Measures{PR: e.Measures.PR}
	job.Targets, job.Apart, job.Sought = keeper.Targets(), len(job.Scenarios), soughtIn(measures)
	options := observer.Options{Sides: keeper}
	if job.Restartable {
		options = traced(ctx, options, wire.PR, e.Measures.PR)
	}
	files, err := runAlone(ctx, options, job, keeper)
	return files, func() { noteFound(measures, files) }, err
}

func runAlone(ctx context.Context, options observer.Options, job wire.Job, keeper *Keeper) ([]wire.FileResult, error) {
	session, err := observer.Start(ctx, options, job)
	if err != nil {
		return nil, err
	}
	defer session.Finish() //nolint:errcheck // Visible has checked every result, and nobody keeps this journal
	files, err := session.Visible()
	if keeper == nil {
		return files, err
	}
	keeper.failForExits(files)
	if gap, lost := errors.AsType[decide.Gap](keeper.ChangeLost()); lost {
		err = hint.With(gap, gap.Next)
	}
	return files, err
}

// failForExits makes sure that an exit fails a scenario even if no one scenario causes it.
func (k *Keeper) failForExits(files []wire.FileResult) {
	loaded := slices.DeleteFunc(slices.Clone(files), func(file wire.FileResult) bool { return file.LoadError != nil })
	caused := slices.ContainsFunc(loaded, func(file wire.FileResult) bool { return file.Runs[wire.PR][0].Exited() })
	if exits := k.sides[wire.PR].exits; len(exits) > 0 && !caused && len(loaded) > 0 {
		file := loaded[indexOrLast(loaded, func(file wire.FileResult) bool { return file.ID == exits[0].during[0] })]
		stray := Crash{Scenario: exits[0].during[0], Stray: true, how: exits[0].how}
		file.Runs[wire.PR][0] = wire.Run{Failure: &wire.Failure{Class: wire.Crash, Message: file.Path + ": " + stray.Message()}}
	}
}
