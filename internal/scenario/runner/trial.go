package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/sought"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	// rerunShare is how much of the remaining budget one scenario's reruns may take.
	rerunShare = 0.25
	// sharedDivisor cuts the time for optional reruns if the change has no failure of its own.
	sharedDivisor = 5
)

// trial is one scenario's runs in a phase.
type trial struct {
	*phase
	file scenario.File
	// searches are the phase's, or its own if it runs apart.
	searches [2]*sought.Search
	// loaded is set only while it runs, as a phase can have thousands.
	loaded *engine.Scenario
	// problem is a fault of the scenario itself.
	problem *wire.Failure

	// afterExtra is true if other scenarios had made extra runs by the time that this one had those that it must.
	afterExtra bool

	trouble trouble
	replies replies
	doubts  doubts
}

// run gives the scenario all its runs on the sides as they are, unless ctx ends first.
func (t *trial) run(ctx context.Context, spare time.Duration) *wire.FileResult {
	result := &wire.FileResult{ID: t.file.ID, Path: t.file.Path, Digest: scenario.Digest(t.file.Source), Unbuilt: t.file.Unbuilt}
	defer func() { t.loaded = nil }()
	if t.loaded, t.problem = t.engine.Load(ctx, t.file); t.problem == nil {
		result.Meta, result.Runs = t.loaded.Meta, make([][]wire.Run, len(t.sides))
		t.firstRuns(ctx, result, spare)
	}
	if t.going(ctx) && len(t.sides) == 2 {
		t.laterRuns(ctx, result)
	}
	if t.problem != nil {
		result.LoadError, result.Runs = t.problem, nil
	}
	t.showLateTraces(ctx, result)
	for i, search := range t.searches {
		result.Found[i] = search.Found()
	}
	return result
}

func (t *trial) going(ctx context.Context) bool { return t.problem == nil && ctx.Err() == nil }

// firstRuns makes the runs that every scenario gets, and then more while they fit in the spare time.
func (t *trial) firstRuns(ctx context.Context, result *wire.FileResult, spare time.Duration) {
	began := time.Now()
	for number := 0; number < t.job.Runs && t.going(ctx); number++ {
		t.add(result, t.together(ctx, number))
	}
	t.afterExtra = t.extraRuns.Load() > 0
	each := time.Since(began) / time.Duration(t.job.Runs)
	began = time.Now()
	for number := t.job.Runs; number < wire.SpareRuns && time.Since(began)+each < spare && t.going(ctx); number++ {
		if result.Failures().Change > 0 || !t.addOptional(result, t.together(ctx, number)) {
			break
		}
	}
	t.spareUsed.Add(int64(time.Since(began)))
}

// laterRuns makes the runs that its failures and its replies call for.
func (t *trial) laterRuns(ctx context.Context, result *wire.FileResult) {
	deadline := time.Now().Add(t.partOfBudget(ctx, rerunShare))
	// A fresh start needs only the runs that led to the first failures, and not the many that measure them.
	first := len(result.Runs[wire.PR])
	t.rerunFailures(ctx, result, deadline)
	measured := len(result.Runs[wire.PR]) > first
	if t.compareReplies(ctx, result, deadline); !measured {
		first = len(result.Runs[wire.PR])
	}
	t.rerunFailures(ctx, result, deadline)
	if t.going(ctx) {
		t.noteDoubts(result, first)
	}
}

// rerunFailures runs the scenario again until its failures can be told from chance, or time is up.
func (t *trial) rerunFailures(ctx context.Context, result *wire.FileResult, deadline time.Time) {
	cheap := cmp.Or(t.job.CheapReruns, wire.DefaultCheapReruns)
	for began := time.Now(); t.going(ctx); {
		failures := result.Failures()
		need, late := failures.Need(len(t.files)), time.Now().After(deadline)
		tooLong := time.Since(began) > cheap || failures.Change == 0 && (t.redoing || time.Since(began) > cheap/sharedDivisor)
		if need == chance.NoRun || late || need == chance.RunIfCheap && tooLong {
			result.OutOfTime = need == chance.Run
			return
		}
		t.add(result, t.together(ctx, failures.Runs))
	}
}

// round is one run on each side, with the same seed.
type round []wire.Run

// together makes a run on all sides at once.
func (t *trial) together(ctx context.Context, number int) round {
	var running sync.WaitGroup
	runs, problems := make(round, len(t.sides)), make([]*wire.Failure, len(t.sides))
	runOn := func(s *side) { runs[s.index], problems[s.index] = t.runOn(ctx, s, number) }
	for _, s := range t.sides[1:] {
		running.Go(func() { runOn(s) })
	}
	runOn(t.sides[0])
	running.Wait()
	t.problem = cmp.Or(problems...)
	return runs
}

// inTurn makes a run on one side after the other, each going first every other time, so that their times can be compared.
func (t *trial) inTurn(ctx context.Context, number int) round {
	runs := make(round, len(t.sides))
	for i := 0; i < len(runs) && t.going(ctx); i++ {
		s := t.sides[(number+i)%len(runs)]
		runs[s.index], t.problem = t.runOn(ctx, s, number)
	}
	return runs
}

// once sends the reset hooks and runs the scenario. Its second result is a fault of the scenario itself.
func (t *trial) once(ctx context.Context, s *side, number int) (wire.Run, *wire.Failure) {
	if run, ready := t.reset(ctx, s.client, t.file.Path); !ready {
		return run, nil
	}
	// The seed is the same on both sides, and does not depend on what else runs.
	seed := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", t.job.Seed, t.file.ID, number))
	return t.loaded.WithStubs(s.stubs).Run(ctx, s.client, seed, t.searches[s.index])
}

func (t *trial) add(result *wire.FileResult, runs round) {
	number := len(result.Runs[wire.PR])
	if t.keepReplies(runs, 0, number); number >= t.job.Runs {
		t.extraRuns.Add(1)
	}
	for i, run := range runs {
		earlier := result.Runs[i]
		if run.Exchanges = nil; len(earlier) > 0 && (run.Passed || wire.Failed(earlier) > 0) {
			run.Notes, run.Steps = wire.Notes{}, nil
		}
		result.Runs[i] = append(earlier, run)
	}
}

// addOptional adds a round that nobody asked for, unless it only shows that the scenario
// cannot be repeated so often: it is the first to fail, and fails on both sides.
func (t *trial) addOptional(result *wire.FileResult, runs round) (added bool) {
	if wire.Failed(runs) == len(runs) && result.Failures().Both == 0 && !slices.ContainsFunc(runs, wire.Run.Exited) {
		t.extraRuns.Add(1)
		t.ranOut.Store(true)
		return false
	}
	t.add(result, runs)
	return true
}
