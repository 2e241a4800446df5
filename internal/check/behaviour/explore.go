package behaviour

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/behaviour/dictionary"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/check/scenarios"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// leastConfirming is the least time for confirming differences. It is otherwise twice the time for searching.
const leastConfirming = 40 * time.Second

// Exploration holds the settings under which the scenarios' requests are varied.
type Exploration struct {
	Search time.Duration
	// Startup is the time that the sides may take to start afresh.
	Startup   time.Duration
	Scenarios scenarios.Check
	// Scope and Tests say which changed files ship.
	Scope config.Scope
	Tests []config.Glob
}

// explorationFor returns nil for sides that are someone else's or that can reach other hosts, where an odd request could do harm.
func explorationFor(r check.Rules) *Exploration {
	d := r.Service.Deploy
	if r.Service.Explore.Time == 0 || r.Config.Eval.ResponseDiff == config.DiffOff || d.Network == config.NetworkHost ||
		d.Isolation == config.IsolationNone || d.Backend == config.BackendExternal || d.Backend == config.BackendNone {
		return nil
	}
	return &Exploration{
		Search: r.Service.Explore.Time, Startup: d.StartupTimeout, Scenarios: scenarios.For(r),
		Scope: r.Config.ScopeOf(r.Service.Name), Tests: r.TestGlobs(),
	}
}

func (x *Exploration) confirming() time.Duration { return max(2*x.Search, leastConfirming) }

// budget allows for the first start, and for one that begins just as time is up.
func (x *Exploration) budget() time.Duration { return x.Search + x.confirming() + 2*x.Startup }

// run explores, unless nothing that ships has changed or the sides may not be used.
func (x *Exploration) run(ctx context.Context, e *check.Eval, expected diff.Expected) (seen []result.SeenChange, _ error) {
	if e.Unconfined {
		return nil, nil
	}
	files, ships, err := x.changedFiles(ctx, e)
	if err != nil {
		return nil, check.Transient{Err: fmt.Errorf("find the changed lines: %w", err)}
	}
	if len(files) == 0 || !e.MayUseSides() {
		return nil, nil
	}
	words, near, err := dictionary.Read(ctx, e.Given.Trees, files, ships)
	if err != nil {
		return nil, check.Transient{Err: fmt.Errorf("read the code near the changed lines: %w", err)}
	}
	job := x.job(e)
	job.Explore = &wire.Exploration{
		Search: x.Search, Confirm: x.confirming(), Dictionary: words, Fulfilled: fulfilledIn(e), Expected: expected,
	}
	if job.Scenarios, job.Explore.Far = nearestFirst(e, files, near); len(job.Scenarios) == 0 {
		return nil, nil
	}
	e.Progress("exploring around the scenarios")
	var explored wire.Explored
	err = e.Unmeasured(ctx, func() (err error) {
		explored, err = x.explore(ctx, e, job)
		return err
	})
	if err != nil {
		return nil, err
	}
	e.Result.Exploration = &result.Exploration{
		Scenarios: explored.Scenarios, Variations: explored.Variations, OutOfTime: explored.OutOfTime,
	}
	for _, c := range explored.Changes {
		seen = append(seen, result.SeenChange{Change: c.Change, File: c.File})
	}
	return seen, nil
}

// changedFiles leaves out comments, and the files that do not ship. ships says the same of any path, as far as its name tells.
func (x *Exploration) changedFiles(ctx context.Context, e *check.Eval) (_ []changed.File, ships func(path string) bool, _ error) {
	tests, err := e.ChangedTests(ctx, x.Tests)
	if err != nil {
		return nil, nil, err
	}
	inScope := x.Scope.Includes()
	includes := func(path string) bool { return inScope(path) && !tests[path] }
	files, err := changed.Read(ctx, e.Given.Trees, changed.Options{Includes: includes})
	return files, func(path string) bool { return inScope(path) && !config.MatchAny(x.Tests, path) }, err
}

// job can reach nothing but the sides, run no command, and knows of no holdout.
func (x *Exploration) job(e *check.Eval) wire.Job {
	job := e.Job
	job.Budget, job.Holdouts, job.Services, job.AllowedOrigins, job.Sought = x.budget(), 0, nil, nil, [2][]string{}
	job.DeniedCapabilities = append([]string{"exec"}, job.DeniedCapabilities...)
	hooks := job.Resets
	job.Resets = nil
	for _, hook := range hooks {
		if hook.Service == "" {
			job.Resets = append(job.Resets, hook)
		}
	}
	return job
}

func (x *Exploration) explore(ctx context.Context, e *check.Eval, job wire.Job) (wire.Explored, error) {
	keeper := scenarios.NewKeeper(&e.PR, &e.Baseline)
	job.Targets = keeper.Targets()
	explored, err := observer.Explore(ctx, observer.Options{Sides: keeper}, job)
	if err == nil {
		return explored, nil
	}
	if lost := x.Scenarios.CheckBaseline(scenarios.Phase{Keeper: keeper}); lost != nil {
		return explored, check.Transient{Err: lost}
	}
	return explored, cmp.Or(keeper.ChangeLost(), error(check.Transient{Err: err}))
}
