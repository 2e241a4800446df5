package runner

import (
	"context"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	// runsToConfirm is how many runs a side must agree on a change. A field that is
	// a coin toss then passes for one about once in two million evals.
	runsToConfirm = 11
	maxChanges    = 100
)

// changes compares the replies of a scenario that passes on both sides. It runs the
// scenario again while a difference could be chance; those runs count only if one fails on the change alone.
func (w *worker) changes(ctx context.Context, loaded *engine.Scenario, result *wire.FileResult) []diff.Change {
	if !w.diffing || wire.Failed(result.Runs[wire.PR])+wire.Failed(result.Runs[wire.Baseline]) > 0 {
		return nil
	}
	extra := *result
	extra.Runs = [][]wire.Run{result.Runs[0], result.Runs[1]}
	for {
		found := w.comparer.Compare(exchanges(extra.Runs[wire.Baseline]), exchanges(extra.Runs[wire.PR]))
		found = found[:min(len(found), maxChanges)]
		runs := len(extra.Runs[wire.PR])
		if len(found) == 0 || runs >= runsToConfirm {
			return found
		}
		if w.addRuns(ctx, loaded, &extra, 1) != nil || ctx.Err() != nil || !extra.Runs[wire.Baseline][runs].Passed {
			// It cannot be repeated any further, and one run alone shows no noise.
			if runs == 1 {
				return nil
			}
			return found
		}
		if !extra.Runs[wire.PR][runs].Passed {
			result.Runs = extra.Runs
			return found
		}
	}
}

func exchanges(runs []wire.Run) [][]diff.Exchange {
	all := make([][]diff.Exchange, len(runs))
	for i, run := range runs {
		all[i] = run.Exchanges
	}
	return all
}
