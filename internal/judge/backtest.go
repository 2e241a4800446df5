package judge

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record/history"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// BacktestProgress is called before each change, with the number done so far.
type BacktestProgress func(done, total int, step history.Step)

// Backtest judges the last n changes of the control branch under today's rules,
// as if in auto mode with all the trust it needs. It neither reads nor writes the
// ledger.
func (j *Judge) Backtest(ctx context.Context, service config.Service, n int, progress BacktestProgress) (report.Backtest, error) {
	if err := j.Clone.Fetch(ctx, j.Rules.Commit); err != nil {
		return report.Backtest{}, err
	}
	steps, err := history.LastSteps(ctx, j.Clone.Repo, j.Rules.Commit, n)
	if err != nil {
		return report.Backtest{}, err
	}
	reverts, err := j.revertsOf(ctx, steps)
	if err != nil {
		return report.Backtest{}, fmt.Errorf("look for reverts: %w", err)
	}
	service.Policy.Mode = decide.ModeAuto
	test := report.NewBacktest(service.Name, j.Rules.Commit)
	for i, step := range steps {
		progress(i, len(steps), step)
		c := j.Prepare(ctx, service, Change{PR: step.PR, Head: step.Commit, Base: j.Rules.Branch, BaseTip: step.Parent})
		c.past = true
		verdict := c.notAffected()
		if c.Affected() {
			r, err := c.evalOnce(ctx)
			if err != nil {
				return test, err
			}
			verdict = c.supposing(ctx, r, Supposition{Trust: decide.TrustHigh, Time: step.At})
		}
		if ctx.Err() != nil {
			return test, context.Cause(ctx)
		}
		past := report.PastChange{Commit: step.Commit, PR: step.PR, Subject: step.Subject, MergedAt: step.At}
		test.Add(past, verdict, reverts[step.Commit].Commit)
	}
	return test, nil
}

func (j *Judge) revertsOf(ctx context.Context, steps []history.Step) (map[string]history.Revert, error) {
	if len(steps) == 0 {
		return nil, nil
	}
	landings := make([]history.Landing, len(steps))
	for i, step := range steps {
		landings[i] = step.Landing
	}
	name, _ := j.Clone.OriginName(ctx) // without one, "Reverts a/b#1" is taken to be about this repository
	return history.FindReverts(ctx, j.Clone.Repo, name, landings, steps[len(steps)-1].Parent, j.Rules.Commit)
}

// evalOnce keeps each complete result under its input hash, which is how a backtest
// resumes. An incomplete one may be the machine's fault, and is tried again.
func (c *Case) evalOnce(ctx context.Context) (result.Result, error) {
	if c.gap != nil {
		return c.notRun(*c.gap, c.gapErr).Result, nil
	}
	if err := c.useControlHarness(ctx); err != nil {
		return result.Result{}, fmt.Errorf("take the harness from the control ref: %w", err)
	}
	path := c.Judge.Clone.StateDir("backtest", c.inputHash+".json")
	if data, err := os.ReadFile(path); err == nil {
		if kept, err := c.restore(data); err == nil {
			return c.withNewID(kept), nil
		}
	}
	r := c.Eval(ctx, nil).Result
	if !r.Complete() {
		return r, nil
	}
	data, err := r.Marshal()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o750)
	}
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	return r, err
}

// useControlHarness gives both sides of a past change the harness of the control ref, which today's
// command lines are written for. The trees are among the inputs, so a changed harness runs again.
func (c *Case) useControlHarness(ctx context.Context) (err error) {
	d := c.Service.Deploy
	if len(d.Harness)+len(d.Scripts) == 0 {
		return nil
	}
	for _, tree := range []*string{&c.provenance.SubjectTree, &c.provenance.BaselineTree} {
		if *tree, err = change.WithHarness(ctx, c.Judge.Clone.Repo, d, *tree, c.Judge.Rules.Commit); err != nil {
			return err
		}
	}
	c.inputHash, err = c.request().InputHash()
	return err
}
