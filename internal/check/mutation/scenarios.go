package mutation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/check/scenarios"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

const (
	// runsToCompare is about how often the runner repeats a scenario to tell a changed reply from noise.
	runsToCompare = 15
	// notStartedID stands for a service that a fault keeps from starting.
	notStartedID = "start"
)

// scenarioRunner runs visible scenarios against the change's side and its baseline. A failure's id is a
// scenario's, then a line break and, for a reply that differs from the baseline's, where it does.
type scenarioRunner struct {
	eval *check.Eval
	// whole is the job that runs are cut from. needsPerson is nil if it must not be run on the baseline.
	whole       wire.Job
	needsPerson func(diff.Kind) bool
	// reached is by scenario, and under "" what any may have.
	reached map[string]probe.Reached
	// steady holds those that passed every run on the change, and known the differences that it has without a fault.
	steady []wire.FileResult
	known  map[string]bool
	// differed holds the replies that have, in any run. Each passes where its scenario does, and it does not differ.
	differed map[string]bool
	// startup is how long the baseline took to start, the first time.
	startup time.Duration
}

func newScenarioRunner(e *check.Eval, whole wire.Job, ran []wire.FileResult, needsPerson func(diff.Kind) bool) *scenarioRunner {
	r := &scenarioRunner{
		eval: e, whole: whole, needsPerson: needsPerson,
		reached: e.Measures.PR.Scenarios, known: map[string]bool{}, differed: map[string]bool{},
	}
	for _, file := range ran {
		if wire.Failed(file.Runs[wire.PR]) == 0 {
			r.steady = append(r.steady, file)
		}
		for _, change := range file.Changes {
			r.known[changeID(file.ID, change)] = true
		}
	}
	return r
}

func changeID(scenario string, c diff.Change) string {
	return fmt.Sprintf("%s\n%s %s", scenario, c.Endpoint, c.Field)
}

func (*scenarioRunner) startsService() bool           { return true }
func (r *scenarioRunner) isUnreliable(id string) bool { return r.known[id] }

func (r *scenarioRunner) reaching(at spot) (p part, found bool) {
	for _, file := range r.steady {
		if at.isIn(r.reached[""]) || at.isIn(r.reached[file.ID]) {
			p.scenarios = append(p.scenarios, file.ID)
		}
	}
	return p, len(p.scenarios) > 0
}

func (r *scenarioRunner) run(ctx context.Context, p part, counts func(string) bool) (result check.RerunResult, _ error) {
	id, reply, isScenario := strings.Cut(p.only, "\n")
	if isScenario {
		p.scenarios = []string{id}
	}
	withBaseline := r.needsPerson != nil && (!isScenario || reply != "")
	if result, started, err := r.startSides(ctx, withBaseline); !started {
		return result, err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	result.Passed = map[string]bool{}
	_, err := scenarios.RunJob(running, r.job(p, withBaseline), nil, func(_, _ int, file wire.FileResult) {
		if r.add(&result, file); slices.ContainsFunc(result.Failed, func(f check.Failure) bool { return counts(f.ID) }) {
			stop()
		}
	})
	if err != nil && running.Err() == nil {
		result = check.RerunResult{Stopped: true}
	}
	return result, errors.Join(ctx.Err(), r.collect(ctx))
}

// collect takes in what the service has reached, and ends it, as one with a fault may be busy.
func (r *scenarioRunner) collect(ctx context.Context) error { return r.eval.PR.Reset(ctx) }

// startSides starts the change afresh, and the baseline too if it is wanted, so that they have the same state.
func (r *scenarioRunner) startSides(ctx context.Context, withBaseline bool) (_ check.RerunResult, started bool, err error) {
	pr, baseline, began := &r.eval.PR, &r.eval.Baseline, time.Now()
	var baselineErr error
	var startingBaseline sync.WaitGroup
	if withBaseline {
		startingBaseline.Go(func() { baseline.Endpoint, baselineErr = baseline.Start(ctx) })
	}
	if r.startup == 0 {
		startingBaseline.Wait()
		r.startup = time.Since(began)
	}
	starting, cancel := context.WithTimeout(ctx, slack+slowdown*r.startup)
	defer cancel()
	pr.Endpoint, err = pr.Start(starting)
	late := starting.Err() != nil && ctx.Err() == nil
	switch startingBaseline.Wait(); {
	case baselineErr != nil:
		err = baselineErr
	case err == nil:
		return check.RerunResult{}, true, nil
	case errors.As(err, new(*side.Failure)):
		return check.RerunResult{Failed: []check.Failure{{ID: notStartedID, Crashed: true}}}, false, r.collect(ctx)
	case late:
		return check.RerunResult{Stopped: true}, false, r.collect(ctx)
	}
	return check.RerunResult{}, false, check.Transient{Err: err}
}

// job is the whole one, cut down to a part. Its differences are confirmed by further jobs, and not by restarts.
func (r *scenarioRunner) job(p part, withBaseline bool) wire.Job {
	job, budget := r.whole, slack
	wanted := map[string]bool{}
	for _, file := range r.steady {
		if wanted[file.ID] = p.scenarios == nil || slices.Contains(p.scenarios, file.ID); wanted[file.ID] {
			for _, runs := range file.Runs {
				budget += runsToCompare * slowdown * runs[0].Elapsed / time.Duration(len(file.Runs))
			}
		}
	}
	job.Scenarios = slices.DeleteFunc(slices.Clone(job.Scenarios), func(f scenario.File) bool { return !wanted[f.ID] })
	if job.Targets = []wire.Target{wire.Target(r.eval.PR.Endpoint)}; withBaseline {
		job.Targets = append(job.Targets, wire.Target(r.eval.Baseline.Endpoint))
	}
	job.Runs, job.Spare, job.CheapReruns, job.Restartable, job.Holdouts = 1, 0, time.Millisecond, false, 0
	job.Budget = min(job.Budget, budget)
	return job
}

// add takes in one scenario's runs.
func (r *scenarioRunner) add(result *check.RerunResult, file wire.FileResult) {
	id := file.ID + "\n"
	if file.LoadError != nil || wire.Failed(file.Runs[wire.PR]) > 0 {
		result.Failed = append(result.Failed, check.Failure{ID: id, OneTest: true})
		return
	}
	result.Passed[id] = true
	for failure := range r.differed {
		result.Passed[failure] = result.Passed[failure] || strings.HasPrefix(failure, id)
	}
	for _, change := range file.Changes {
		if r.needsPerson(change.Kind) {
			failure := changeID(file.ID, change)
			r.differed[failure], result.Passed[failure] = true, false
			result.Failed = append(result.Failed, check.Failure{ID: failure, OneTest: true})
		}
	}
}
