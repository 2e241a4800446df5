package scenarios

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// BaselineLost opens the cause of each gap that a lost baseline leaves.
const BaselineLost = "the baseline did not stay up"

// CheckBaseline returns an error if the baseline could not be kept up, or if a failure there may be that of a
// dead service. It would excuse the same failure on the change, and a dead service fails everything.
func (c Check) CheckBaseline(p Phase) error {
	baseline := p.Keeper.sides[wire.Baseline]
	if err := baseline.whyLost(BaselineLost); err != nil {
		return err
	}
	lost := func(format string, args ...any) error {
		return decide.Gap{
			Code: decide.EvalIncomplete, Cause: BaselineLost + ": " + fmt.Sprintf(format, args...),
			Next: "run the check again; if it happens again, fix the service on the base branch, or quarantine the scenario",
		}
	}
	if len(baseline.exits) > 0 && !c.Restartable {
		return lost("%s", baseline.exits[0].how)
	}
	counted, fatal, exits := 0, 0, p.unawaitedExits()
	for _, file := range p.Files {
		// The fix for a request that hangs or crashes can be awaited. The runner has seen to it that the baseline was up.
		if file.LoadError != nil || c.quarantined(file) || c.Restartable && isAwaited(file) && len(exits) == 0 {
			continue
		}
		counted++
		runs := file.Runs[wire.Baseline]
		if every(runs, wire.Run.Exited) {
			fatal++
		}
		// A change may fix a request that hangs or crashes. Whether it passes a holdout must not show in a gap.
		if fixed := !p.Hidden && wire.Failed(file.Runs[wire.PR]) == 0; fixed || wire.Failed(runs) < len(runs) {
			continue
		}
		switch {
		case 2*count(runs, wire.Run.Unanswered) > len(runs):
			return lost("it gave no reply in the scenario %s", file.ID)
		case len(exits) > 0:
			// It may have been dying, or have lost what earlier scenarios had stored.
			return lost("%s, so its failure in the scenario %s shows nothing", exits[0].how, file.ID)
		case baseline.unseenRestart:
			return lost("it dropped a connection, so its failure in the scenario %s shows nothing", file.ID)
		}
	}
	if 2*fatal > counted {
		return lost("%s in %d of %s", baseline.exits[0].how, fatal, decide.Count(counted, "scenario"))
	}
	return nil
}

// unawaitedExits returns the baseline's exits, apart from those that an awaiting scenario causes in every run.
func (p Phase) unawaitedExits() []exit {
	return slices.DeleteFunc(slices.Clone(p.Keeper.sides[wire.Baseline].exits), func(e exit) bool {
		return slices.ContainsFunc(p.Files, func(file wire.FileResult) bool {
			return file.ID == e.during[0] && file.LoadError == nil && isAwaited(file) && every(file.Runs[wire.Baseline], wire.Run.Exited)
		})
	})
}

// ChangeLost returns why the change could not be kept up, if it could not.
func (k *Keeper) ChangeLost() error {
	err := k.sides[wire.PR].whyLost("the change did not stay up")
	if err == nil || errors.As(err, new(decide.Gap)) {
		return err
	}
	return check.Transient{Err: err}
}

// whyLost returns a gap if the side's own code kept it from running on, and any other error as it is.
func (s *keptSide) whyLost(opening string) error {
	failure, own := errors.AsType[*side.Failure](s.lost)
	switch {
	case own:
		cause := opening + ": it did not start again: " + failure.Cause
		return decide.Gap{Code: decide.EvalIncomplete, Cause: cause, Next: failure.Hint()}
	case errors.Is(s.lost, errors.ErrUnsupported) && len(s.exits) > 0:
		const next = "check that it is running at its endpoint, then run the check again"
		return decide.Gap{Code: decide.EvalIncomplete, Cause: opening + ": " + s.exits[0].how, Next: next}
	}
	return s.lost
}

func every(runs []wire.Run, holds func(wire.Run) bool) bool { return count(runs, holds) == len(runs) }

func count(runs []wire.Run, holds func(wire.Run) bool) int {
	return len(slices.DeleteFunc(slices.Clone(runs), func(run wire.Run) bool { return !holds(run) }))
}
