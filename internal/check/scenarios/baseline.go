package scenarios

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// BaselineLost opens the cause of each gap that a lost baseline leaves.
const BaselineLost = "the baseline did not stay up"

// Phase is the results of the visible scenarios or of the holdouts.
type Phase struct {
	Files []wire.FileResult
	// CutShort is true if not all of them finished.
	CutShort bool
	Hidden   bool
}

// CheckBaseline returns an error unless the baseline was alive throughout a phase. A failure there
// excuses the same failure on the change, and a dead service fails everything.
func (c Check) CheckBaseline(ctx context.Context, baseline side.Side, p Phase) error {
	if err := baseline.Running(ctx); err != nil {
		return lostBaseline(err)
	}
	ran := slices.DeleteFunc(slices.Clone(p.Files), func(file wire.FileResult) bool { return file.LoadError != nil })
	troubled := func(file wire.FileResult) bool {
		return slices.ContainsFunc(file.Runs[wire.Baseline], func(run wire.Run) bool { return !run.Passed || run.Unanswered() })
	}
	if !p.CutShort && !slices.ContainsFunc(ran, troubled) {
		return nil
	}
	sameServer, err := baseline.Answering(ctx)
	if err != nil {
		return lostBaseline(err)
	}
	for _, file := range ran {
		if c.quarantined(file) {
			continue
		}
		// A change may fix a request that hangs or panics. Whether it passes a holdout must not show in a gap.
		fixed := !p.Hidden && wire.Failed(file.Runs[wire.PR]) == 0
		for _, run := range file.Runs[wire.Baseline] {
			mayHaveRestarted := run.Disconnected() && !sameServer
			if !run.Passed && run.Unanswered() && (!fixed || mayHaveRestarted) {
				return decide.Gap{
					Code: decide.EvalIncomplete, Cause: fmt.Sprintf("%s: it gave no reply in the scenario %s", BaselineLost, file.ID),
					Next: "run the check again; if it happens again, fix the service on the base branch, or quarantine the scenario",
				}
			}
		}
	}
	return nil
}

// lostBaseline words what a side says of its loss as a gap.
func lostBaseline(err error) error {
	if failure, own := errors.AsType[*side.Failure](err); own {
		return decide.Gap{Code: decide.EvalIncomplete, Cause: BaselineLost + ": " + failure.Cause, Next: failure.Hint()}
	}
	return err
}
