// Package added is the check that tries the visible scenarios which a change adds, under new_scenarios = "allow". Adding those that it
// admits is no governance change, and what they run counts as the change's own tests do. It has no findings: any other is a governance
// path like the rest.
package added

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/check/scenarios"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Check holds where scenarios may be added, and the settings that they run under.
type Check struct {
	Scenarios scenarios.Check
	// Own are the service's scenario roots. Others are those of the services that admit scenarios too, and Reviewed those of the rest.
	Own, Others, Reviewed []string
	Scope                 config.Scope
	// Serves is false if the service is never started. Startup is the time that it may take to start afresh.
	Serves  bool
	Startup time.Duration
}

// For returns the check under some rules, or none if they send every new scenario to a person.
func For(r check.Rules) []check.Check {
	if r.Service.Policy.NewScenarios != config.NewScenariosAllow {
		return nil
	}
	d := r.Service.Deploy
	c := Check{
		Scenarios: scenarios.For(r), Own: r.Service.ScenarioRoots, Scope: r.Config.ScopeOf(r.Service.Name),
		Serves: d.Backend != config.BackendNone, Startup: d.StartupTimeout,
	}
	for _, other := range r.Config.AllServices() {
		switch {
		case other.Name == r.Service.Name:
		case other.Policy.NewScenarios == config.NewScenariosAllow:
			c.Others = append(c.Others, other.ScenarioRoots...)
		default:
			c.Reviewed = append(c.Reviewed, other.ScenarioRoots...)
		}
	}
	return []check.Check{c}
}

// Name implements [check.Check].
func (Check) Name() string { return result.AddedCheck }

// Needs has a budget for the added scenarios, and one for running the others after them.
func (c Check) Needs() check.Needs {
	if !c.Serves {
		return check.Needs{}
	}
	return check.Needs{Sides: check.Started, Restarts: c.Scenarios.Restartable, Time: c.Startup + 2*c.Scenarios.Eval.Budget}
}

// Prepare finds the added files. Those of another service are left to its own verdict, which a merge needs too.
func (c Check) Prepare(ctx context.Context, e *check.Eval) (check.Run, error) {
	own, others, err := c.find(ctx, e.Given)
	if err != nil {
		return nil, check.Transient{Err: fmt.Errorf("find the scenarios that the change adds: %w", err)}
	}
	for _, file := range others {
		e.Result.Added = append(e.Result.Added, result.AddedScenario{File: file.Path, Admitted: true})
	}
	if len(own) == 0 {
		return nil, check.ErrNothingToCheck
	}
	if problem := c.whyNoneCanRun(e.Given); problem != "" {
		for _, file := range own {
			note(e, file.Path, problem)
		}
		return nil, check.ErrNothingToCheck
	}
	job := c.Scenarios.AuthorsJob(own, e.Given.Set.Helpers, e.LookupEnv, "exec", "property")
	job.Seed, job.Diff, job.Runs = e.Result.Provenance.Seed, false, cmp.Or(c.Scenarios.Eval.RunsPerScenario, wire.SpareRuns)
	job.LiteralsOnly = true
	e.Added = &check.AddedScenarios{Job: job}
	return func(ctx context.Context) ([]decide.Finding, error) { return nil, c.run(ctx, e) }, nil
}

func (c Check) whyNoneCanRun(given check.Given) string {
	switch {
	case !c.Serves:
		return "the service is never started"
	case !c.Scenarios.Restartable && len(given.Set.Holdouts) > 0:
		return "it was not run, as an external service may have heard the holdouts"
	}
	return ""
}

// note admits a scenario, unless there is a problem.
func note(e *check.Eval, path, problem string) {
	e.Result.Added = append(e.Result.Added, result.AddedScenario{File: path, Admitted: problem == "", Problem: problem})
	if problem != "" {
		e.Warn("adding %s needs a person: %s", path, problem)
	}
}

func (c Check) run(ctx context.Context, e *check.Eval) error {
	job := e.Added.Job
	e.Progress(fmt.Sprintf("running %s that the change adds", decide.Count(len(job.Scenarios), "scenario")))
	m := e.Measures.PR
	if m != nil && m.Scenarios != nil {
		if err := m.Probe.Collect(ctx); err != nil {
			return err
		}
		m.TakeLateLines()
	}
	if err := c.Scenarios.StartAfresh(ctx, e); err != nil {
		return err
	}
	ran, noteTexts, err := scenarios.RunMeasured(ctx, e, job)
	var forAll string
	if err != nil {
		forAll = "the added scenarios did not all finish: " + err.Error()
	} else if forAll, err = c.harmToOthers(ctx, e); err != nil {
		return err
	}
	for _, file := range job.Scenarios {
		i := slices.IndexFunc(ran, func(r wire.FileResult) bool { return r.ID == file.ID })
		problem := forAll
		if i >= 0 {
			problem = cmp.Or(problemOf(ran[i]), forAll)
		}
		note(e, file.Path, problem)
		if problem == "" {
			e.Added.Admitted = append(e.Added.Admitted, ran[i])
		}
		m.CountAsOwn(file.ID, problem == "")
	}
	noteTexts()
	return ctx.Err()
}

func problemOf(file wire.FileResult) string {
	if file.LoadError != nil {
		return "it does not load as an added scenario must: " + file.LoadError.Message
	}
	runs := file.Runs[wire.PR]
	switch failed := wire.Failed(runs); {
	case file.Meta.Awaiting != "":
		return "it awaits a feature, and so says what is wanted"
	case failed > 0:
		return fmt.Sprintf("it failed %d of %s on the change, with no secrets and no other origin", failed, decide.Count(len(runs), "run"))
	}
	return ""
}

// harmToOthers runs the visible scenarios after the added ones. One that an added scenario breaks would fail on both
// sides once that has merged, and then no longer notice a regression.
func (c Check) harmToOthers(ctx context.Context, e *check.Eval) (problem string, _ error) {
	steady := map[string]bool{}
	for _, file := range e.Counted {
		steady[file.ID] = wire.Failed(file.Runs[wire.PR]) == 0
	}
	job := e.Job
	job.Scenarios = slices.DeleteFunc(slices.Clone(job.Scenarios), func(file scenario.File) bool { return !steady[file.ID] })
	if len(job.Scenarios) == 0 {
		return "", nil
	}
	keeper := scenarios.NewKeeper(&e.PR)
	// With a second run, a flake is not taken for harm.
	job.Targets, job.Runs, job.Spare, job.Diff, job.Holdouts = keeper.Targets(), 2, 0, false, 0
	err := e.Unmeasured(ctx, func() error {
		files, err := scenarios.RunJob(ctx, job, keeper, nil)
		broken := slices.IndexFunc(files, func(file wire.FileResult) bool {
			return file.LoadError != nil || wire.Failed(file.Runs[wire.PR]) == job.Runs
		})
		if broken >= 0 {
			problem = fmt.Sprintf("the scenario %s fails after the added ones have run", files[broken].ID)
		} else if err != nil {
			problem = "the other scenarios did not all finish after the added ones: " + err.Error()
		}
		return ctx.Err()
	})
	return problem, err
}
