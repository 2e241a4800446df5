package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

const baselineLost = "the baseline did not stay up"

// phase is the results of the visible scenarios or of the holdouts.
type phase struct {
	files []wire.FileResult
	// cutShort is true if not all of them finished.
	cutShort bool
	hidden   bool
}

// checkBaseline returns an error unless the baseline was alive throughout a phase. A failure there
// excuses the same failure on the change, and a dead service fails everything.
func (e *evaluation) checkBaseline(ctx context.Context, baseline side.Side, p phase) error {
	if err := baseline.Running(ctx); err != nil {
		return lostBaseline(err)
	}
	ran := slices.DeleteFunc(slices.Clone(p.files), func(file wire.FileResult) bool { return file.LoadError != nil })
	troubled := func(file wire.FileResult) bool {
		return slices.ContainsFunc(file.Runs[wire.Baseline], func(run wire.Run) bool { return !run.Passed || run.Unanswered() })
	}
	if !p.cutShort && !slices.ContainsFunc(ran, troubled) {
		return nil
	}
	sameServer, err := baseline.Answering(ctx)
	if err != nil {
		return lostBaseline(err)
	}
	for _, file := range ran {
		if e.Config.Eval.Quarantined(file.ID, e.Now()) {
			continue
		}
		// A change may fix a request that hangs or panics. Whether it passes a holdout must not show in a gap.
		fixed := !p.hidden && wire.Failed(file.Runs[wire.PR]) == 0
		for _, run := range file.Runs[wire.Baseline] {
			mayHaveRestarted := run.Disconnected() && !sameServer
			if !run.Passed && run.Unanswered() && (!fixed || mayHaveRestarted) {
				return gapError{
					Code: decide.EvalIncomplete, Cause: fmt.Sprintf("%s: it gave no reply in the scenario %s", baselineLost, file.ID),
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
		return gapError{Code: decide.EvalIncomplete, Cause: baselineLost + ": " + failure.Cause, Next: failure.Hint()}
	}
	return err
}
