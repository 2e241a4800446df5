package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// runFile gives one scenario all its runs, unless ctx ends first.
func (w *worker) runFile(ctx context.Context, file scenario.File) *wire.FileResult {
	result := &wire.FileResult{ID: file.ID, Path: file.Path, Digest: scenario.Digest(file.Source)}
	loaded, problem := w.engine.Load(ctx, file)
	if problem != nil {
		result.LoadError = problem
		return result
	}
	result.Meta, result.Runs = loaded.Meta, make([][]wire.Run, len(w.sides))
	if problem = w.addRuns(ctx, loaded, result, w.job.Runs); problem == nil && ctx.Err() == nil {
		result.Changes = w.changes(ctx, loaded, result)
	}
	for problem == nil && ctx.Err() == nil && result.NeedsRerun() {
		problem = w.addRuns(ctx, loaded, result, 1)
	}
	if problem != nil {
		result.LoadError, result.Runs = problem, nil
	}
	return result
}

// addRuns runs the scenario count more times on all sides at once. It stops at
// a fault of the scenario itself, and returns that.
func (w *worker) addRuns(ctx context.Context, loaded *engine.Scenario, result *wire.FileResult, count int) *wire.Failure {
	var sides sync.WaitGroup
	problems := make([]*wire.Failure, len(w.sides))
	for side, client := range w.sides {
		sides.Go(func() {
			for range count {
				earlier := result.Runs[side]
				run, ready := w.reset(ctx, client, result.Path)
				if ready {
					run, problems[side] = loaded.Run(ctx, client, runSeed(w.job.Seed, result.ID, len(earlier)))
				}
				if problems[side] != nil || ctx.Err() != nil {
					return
				}
				if len(earlier) > 0 && (run.Passed || wire.Failed(earlier) > 0) {
					run.Notes = wire.Notes{}
				}
				result.Runs[side] = append(earlier, run)
			}
		})
	}
	sides.Wait()
	return cmp.Or(problems...)
}

// runSeed is the same on both sides, and does not depend on what else runs.
func runSeed(seed, id string, run int) [32]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %d", seed, id, run))
}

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
