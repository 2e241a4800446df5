// Package scenarios is the check that runs the visible scenarios on both sides, and compares their outcomes.
package scenarios

import (
	"context"
	"fmt"
	"maps"
	"slices"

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
	// Quarantined lists the scenarios that count for nothing now.
	Quarantined []string
}

// For returns the check under some rules.
func For(r check.Rules) Check {
	c := Check{Service: r.Service.Name, Eval: r.Config.Eval, Scenario: r.Config.Scenario}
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

// Needs has the budget of the holdouts too, as one runner serves both.
func (c Check) Needs() check.Needs { return check.Needs{Sides: check.Started, Time: c.Eval.Budget} }

// Prepare starts the runner even for a service that has only holdouts.
func (c Check) Prepare(e *check.Eval) (check.Run, error) {
	set := e.Given.Set
	if len(set.Visible)+len(set.Holdouts) == 0 {
		return nil, check.ErrNothingToCheck
	}
	job := c.JobIn(e)
	return func(ctx context.Context) ([]decide.Finding, error) {
		err := c.run(ctx, e, job)
		if err == nil && len(set.Visible) == 0 {
			err = check.ErrNothingToCheck
		}
		return result.ScenarioFindings(e.Result.Scenarios), err
	}, nil
}

func (c Check) run(ctx context.Context, e *check.Eval, job wire.Job) (err error) {
	job.Targets, job.Exec.Scratch = e.Targets(), e.Scratch
	e.Progress(fmt.Sprintf("running %s on both sides", decide.Count(len(job.Scenarios), "visible scenario")))
	progress := func(done, total int, file wire.FileResult) { e.Finished(done, total, file.ID) }
	if e.Runner, err = observer.Start(ctx, observer.Options{Progress: progress}, job); err != nil {
		return check.Transient{Err: err}
	}
	if err = c.collect(ctx, e); err != nil {
		e.Runner.SkipHoldouts("the visible scenarios did not all run")
	}
	return err
}

// collect waits for the visible scenarios, and adds their outcomes to the result.
func (c Check) collect(ctx context.Context, e *check.Eval) error {
	files, err := e.Runner.Visible()
	// No result is kept: nobody knows from when on the baseline's failures meant nothing.
	if lost := c.CheckBaseline(ctx, e.Baseline, Phase{Files: files, CutShort: err != nil}); lost != nil {
		if ctx.Err() == nil {
			e.Result.Output = e.Baseline.Output()
		}
		return check.Transient{Err: lost}
	}
	var unloadable []wire.FileResult
	for _, file := range files {
		if file.LoadError != nil {
			unloadable = append(unloadable, file)
			continue
		}
		compared := c.Compare(file, e.Given)
		e.Result.Scenarios = append(e.Result.Scenarios, compared)
		if !compared.Quarantined {
			e.Counted = append(e.Counted, file)
		}
		e.Sealed.AddVisible(file.ID, FirstFailed(file).Lines())
	}
	if len(result.ScenarioFindings(e.Result.Scenarios)) > 0 {
		e.Result.Output = e.PR.Output()
	}
	if err != nil || len(unloadable) == 0 {
		return err
	}
	cause := "a scenario cannot load: " + unloadable[0].LoadError.Message
	if more := len(unloadable) - 1; more > 0 {
		cause += fmt.Sprintf(" (and %d more)", more)
	}
	return decide.Gap{Code: decide.EvalIncomplete, Cause: cause, Next: "fix the scenario on the control branch"}
}
