// Package scenarios is the check that runs the visible scenarios on both sides, and compares their outcomes.
package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Check holds the settings that scenarios run under, visible or hidden.
type Check struct {
	Service  string
	Eval     config.Eval
	Scenario config.Scenario
	Stubs    []config.StubName
	// BuildEnv is for its secrets, which are masked.
	BuildEnv config.Env
	// Quarantined lists the scenarios that count for nothing now.
	Quarantined []string
	// Restartable is false if someone else runs the sides.
	Restartable bool
}

// For returns the check under some rules.
func For(r check.Rules) Check {
	c := Check{Service: r.Service.Name, Eval: r.Config.Eval, Scenario: r.Config.Scenario, Stubs: r.Service.Deploy.Stubs}
	c.BuildEnv, c.Restartable = r.Service.Deploy.BuildEnv, r.Service.Deploy.Backend != config.BackendExternal
	for _, id := range slices.Sorted(maps.Keys(c.Eval.Quarantine)) {
		if c.Eval.Quarantined(id, r.Now) {
			c.Quarantined = append(c.Quarantined, id)
		}
	}
	// No run depends on these, so a change to them must not void a result.
	c.Eval.Subject, c.Eval.Quarantine, c.Eval.MaxEvalAge = "", nil, 0
	return c
}

// Name implements [check.Check].
func (Check) Name() string { return decide.ScenariosCheck }

// Needs has the budget of the holdouts too, as one runner serves both. It may have to build the base's tip.
func (c Check) Needs() check.Needs {
	return check.Needs{Sides: check.Started, Restarts: c.Restartable, Time: c.Eval.Budget, TakesSetupTime: c.Restartable}
}

// Prepare starts the runner even for a service that has only holdouts.
func (c Check) Prepare(_ context.Context, e *check.Eval) (check.Run, error) {
	set := e.Given.Set
	if len(set.Visible)+len(set.Holdouts) == 0 {
		return nil, check.ErrNothingToCheck
	}
	job := c.JobIn(e)
	return func(ctx context.Context) ([]decide.Finding, error) {
		findings, err := c.run(ctx, e, job)
		if err == nil && len(set.Visible) == 0 {
			err = check.ErrNothingToCheck
		}
		return findings, err
	}, nil
}

func (c Check) run(ctx context.Context, e *check.Eval, job wire.Job) (findings []decide.Finding, err error) {
	job.Exec.Scratch = e.Scratch
	began := time.Now()
	if job, err = c.InTurn(ctx, e, job, false); err != nil {
		return nil, check.Transient{Err: err}
	}
	keeper := NewKeeper(&e.PR, &e.Baseline)
	keeper.Progress, job.Targets = e.Progress, keeper.Targets()
	// Other checks run parts of it, and count none of what that reaches.
	e.Job = job
	e.Job.Apart = 0
	job.Budget = max(job.Budget-time.Since(began), time.Millisecond)
	job.Sought = soughtIn(e.Measures)
	e.Progress(fmt.Sprintf("running %s on both sides", decide.Count(len(job.Scenarios), "visible scenario")))
	progress := func(done, total int, file wire.FileResult) { e.Finished(done, total, file.ID) }
	options := observer.Options{Progress: progress, Sides: keeper}
	if c.Restartable {
		options = traced(ctx, options, wire.PR, e.Measures.PR)
	}
	if c.Restartable && job.Apart > 0 {
		options = traced(ctx, options, wire.Baseline, e.Measures.Baseline)
	}
	if e.Runner, err = observer.Start(ctx, options, job); err != nil {
		return nil, check.Transient{Err: err}
	}
	if findings, err = c.collect(ctx, e, keeper); err != nil {
		e.Runner.SkipHoldouts("the visible scenarios did not all run")
	}
	return findings, err
}

// collect waits for the visible scenarios, and adds their outcomes to the result.
func (c Check) collect(ctx context.Context, e *check.Eval, keeper *Keeper) ([]decide.Finding, error) {
	files, err := e.Runner.Visible()
	phase := Phase{Files: files, Total: len(e.Given.Set.Visible), Keeper: keeper}
	// No result is kept: nobody knows from when on the baseline's failures meant nothing.
	if lost := c.CheckBaseline(phase); lost != nil {
		if ctx.Err() == nil {
			e.Result.Output = keeper.Output(wire.Baseline)
		}
		return nil, check.Transient{Err: lost}
	}
	if exits := phase.unawaitedExits(); len(exits) > 0 {
		e.Warn("the baseline had %s during the scenarios: %s", decide.Count(len(exits), "exit"), exits[0].how)
	}
	if err == nil {
		if err := c.confirmOnTip(ctx, e, files); err != nil {
			return nil, err
		}
	}
	compared := c.Compare(phase, e.Given)
	e.Features = compared.Features
	discount(e.Measures, compared.Scenarios)
	noteFound(e.Measures, files)
	counted := map[string]bool{}
	for _, s := range compared.Scenarios {
		counted[s.ID] = isCounted(s)
	}
	var unloadable []wire.FileResult
	for _, file := range files {
		if file.LoadError != nil {
			unloadable = append(unloadable, file)
			continue
		}
		if counted[file.ID] {
			e.Counted = append(e.Counted, file)
		}
		e.Sealed.AddVisible(file.ID, FirstFailed(file).Lines())
	}
	e.Result.Scenarios = slices.SortedFunc(slices.Values(compared.Scenarios), func(a, b result.Scenario) int {
		return cmp.Compare(a.ID, b.ID)
	})
	findings, lost := compared.Findings(), keeper.ChangeLost()
	if len(findings) > 0 || lost != nil {
		e.Result.Output = keeper.Output(wire.PR)
	}
	return findings, cmp.Or(lost, err, loadGap(unloadable))
}

func loadGap(unloadable []wire.FileResult) error {
	if len(unloadable) == 0 {
		return nil
	}
	cause := "a scenario cannot load: " + unloadable[0].LoadError.Message
	if more := len(unloadable) - 1; more > 0 {
		cause += fmt.Sprintf(" (and %d more)", more)
	}
	return decide.Gap{Code: decide.EvalIncomplete, Cause: cause, Next: "fix the scenario on the control branch"}
}

// StartAfresh starts both sides again, where that can be done, so that nothing of the earlier runs is left.
func (c Check) StartAfresh(ctx context.Context, e *check.Eval) error {
	keeper := NewKeeper(&e.PR, &e.Baseline)
	if !c.Restartable || keeper.Restart(ctx, []int{wire.PR, wire.Baseline}) == nil {
		return nil
	}
	if lost := c.CheckBaseline(Phase{Keeper: keeper}); lost != nil {
		e.Result.Output = keeper.Output(wire.Baseline)
		return check.Transient{Err: lost}
	}
	e.Result.Output = keeper.Output(wire.PR)
	return keeper.ChangeLost()
}
