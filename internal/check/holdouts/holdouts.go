// Package holdouts is the check that runs the hidden scenarios. What they hold, and all that
// the service says once it has seen one, goes only into the sealed report; the author gets counts.
package holdouts

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/check/scenarios"
	"github.com/sigil-ci/sigil-ci/internal/check/sealed"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const askKeyHolder = "ask a key holder to open the sealed report"

// Check runs the holdouts in the runner of the visible scenarios, and within its budget.
type Check struct {
	Scenarios scenarios.Check
	Feedback  config.Feedback
	// Startup is the time that the sides may take to start afresh.
	Startup time.Duration
}

// For returns the check under some rules.
func For(r check.Rules) Check {
	return Check{scenarios.For(r), r.Config.Holdout.Feedback, r.Service.Deploy.StartupTimeout}
}

// Name implements [check.Check].
func (Check) Name() string { return decide.HoldoutsCheck }

// Needs implements [check.Check].
func (c Check) Needs() check.Needs {
	return check.Needs{Sides: check.Started, Restarts: c.Scenarios.Restartable, Time: c.Startup, Hidden: true}
}

// Prepare opens the holdouts, so that the verdict says what is missing even if their turn never comes.
func (c Check) Prepare(_ context.Context, e *check.Eval) (check.Run, error) {
	given, public := e.Given, &e.Result.Holdouts
	if len(given.Set.Holdouts) == 0 {
		return nil, check.ErrNothingToCheck
	}
	*public = result.Holdouts{State: result.HoldoutsUnavailable, Total: len(given.Set.Holdouts)}
	if given.LeaveHoldouts {
		public.State = result.HoldoutsSkipped
		return nil, check.ErrNothingToCheck
	}
	if given.Identity == nil {
		return nil, decide.Gap{Code: decide.HoldoutsUnavailable, Cause: "there is no key to open the holdouts with"}
	}
	if barred := given.HoldoutsBarred; barred != nil {
		if barred.Code == decide.AttemptsExhausted {
			public.State = result.HoldoutsExhausted
		}
		return nil, *barred
	}
	files, helpers, err := Open(given.Identity, given.Set)
	if err != nil {
		gap := decide.Gap{Code: decide.HoldoutsUnavailable, Cause: "a holdout cannot be opened: " + err.Error()}
		if !errors.Is(err, keys.ErrNotARecipient) {
			gap.Next = "ask a key holder to seal the holdout again"
		}
		return nil, gap
	}
	public.State = result.HoldoutsSkipped
	return func(ctx context.Context) ([]decide.Finding, error) {
		err := c.run(ctx, e, files, helpers)
		return public.Findings(), err
	}, nil
}

// Open decrypts a service's holdouts and sealed helpers, in memory.
func Open(id *keys.Identity, set *scenario.Set) (files, helpers []scenario.File, _ error) {
	all := slices.Concat(set.Holdouts, set.SealedHelpers)
	for i, file := range all {
		plain, err := id.Open(file.Source)
		if err == nil {
			all[i], err = file.Opened(plain)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return slices.Clip(all[:len(set.Holdouts)]), all[len(set.Holdouts):], nil
}

func (c Check) run(ctx context.Context, e *check.Eval, files, helpers []scenario.File) error {
	e.Progress("running the holdouts")
	if err := c.Scenarios.StartAfresh(ctx, e); err != nil {
		return err
	}
	e.Result.Holdouts.State = result.HoldoutsWithheld
	job := e.Job
	job.Scenarios, job.Helpers = files, slices.Concat(job.Helpers, helpers)
	job, err := c.Scenarios.InTurn(ctx, e, job, true)
	if err != nil {
		return baselineLost(e, err, e.Baseline.Output())
	}
	keeper := scenarios.NewKeeper(&e.PR, &e.Baseline)
	ran, runErr := e.Runner.Holdouts(job.Scenarios, helpers, keeper)
	_, finishErr := e.Runner.Finish()
	phase := scenarios.Phase{Files: ran, Total: len(files), Keeper: keeper, Hidden: true, Features: e.Features}
	if lost := c.Scenarios.CheckBaseline(phase); lost != nil {
		return baselineLost(e, lost, keeper.Output(wire.Baseline))
	}
	public, detail := c.sumUp(phase, e.Given)
	detail.Output = keeper.Output(wire.PR)
	if err := cmp.Or(keeper.ChangeLost(), runErr, finishErr); err != nil {
		// How and where it stopped is the service's to choose, so it stays sealed.
		detail.Error, e.Sealed.Holdouts = err.Error(), detail
		return decide.Gap{Code: decide.EvalIncomplete, Cause: "the holdouts did not all finish", Next: askKeyHolder}
	}
	e.Result.Holdouts = public
	if public.Failed() > 0 {
		e.Sealed.Holdouts = detail
	}
	return nil
}

// baselineLost seals how and where the baseline failed, which could tell what a holdout sent.
func baselineLost(e *check.Eval, err error, output string) error {
	e.Sealed.Holdouts = &sealed.HoldoutDetail{Error: err.Error(), Output: output}
	cause := scenarios.BaselineLost + " during the holdouts"
	return check.Transient{Err: decide.Gap{Code: decide.EvalIncomplete, Cause: cause, Next: "run the check again, or " + askKeyHolder}}
}

// sumUp divides the runs into what the author may learn, and what only key holders may.
func (c Check) sumUp(phase scenarios.Phase, given check.Given) (result.Holdouts, *sealed.HoldoutDetail) {
	files, compared := slices.Clone(phase.Files), map[string]result.Scenario{}
	for _, s := range c.Scenarios.Compare(phase, given).WithCrashesAsFailures() {
		compared[s.ID] = s
	}
	// Labels follow a keyed order, so that they do not map to the files' names.
	order := map[string][]byte{}
	for _, file := range files {
		order[file.ID] = given.Identity.Hash("holdout label", file.ID)
	}
	slices.SortFunc(files, func(a, b wire.FileResult) int { return bytes.Compare(order[a.ID], order[b.ID]) })
	public, detail := result.Holdouts{State: result.HoldoutsRan, Total: len(given.Set.Holdouts)}, &sealed.HoldoutDetail{}
	for i, file := range files {
		label := fmt.Sprintf("holdout_%03d", i+1)
		if file.LoadError != nil {
			unloadable := result.Scenario{ID: file.ID, File: file.Path, Failure: file.LoadError.Text()}
			detail.Scenarios = append(detail.Scenarios, sealed.Scenario{Label: label, Scenario: unloadable})
			continue
		}
		s, run := compared[file.ID], scenarios.FirstFailed(file)
		if s.Outcome != decide.Passed && s.Outcome != decide.Fulfilled && s.Outcome.Counts() {
			detail.Scenarios = append(detail.Scenarios, sealed.Scenario{Label: label, Scenario: s, Logs: run.Lines()})
		}
		if s.Quarantined {
			continue
		}
		before := public.Failed()
		public.Add(s.Outcome, s.Intended)
		if public.Failed() > before && c.Feedback == config.FeedbackSteps {
			public.Steps = append(public.Steps, result.HoldoutSteps{Label: label, Steps: stepsOf(run)})
		}
	}
	return public, detail
}

// stepsOf shows a failed run's steps by number alone.
func stepsOf(run wire.Run) []string {
	var steps []string
	for _, step := range run.Steps {
		if step.Passed {
			steps = append(steps, fmt.Sprintf("step_%d: pass", len(steps)+1))
		}
	}
	return append(steps, fmt.Sprintf("step_%d: fail", len(steps)+1))
}
