package scenarios

import (
	"context"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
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
