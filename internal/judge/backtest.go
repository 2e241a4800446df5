package judge

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/record/history"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// BacktestProgress is called before each change, with the number done so far.
type BacktestProgress func(done, total int, step history.Step)

// Backtest judges the last n changes of the control branch under today's rules,
// as if in auto mode with all the trust it needs. It leaves out the commits that
// only set up the gate, and neither reads nor writes the ledger.
func (j *Judge) Backtest(ctx context.Context, service config.Service, n int, progress BacktestProgress) (report.Backtest, error) {
	if err := j.Clone.Fetch(ctx, j.Rules.Commit); err != nil {
		return report.Backtest{}, err
	}
	past, err := j.lastChanges(ctx, service, n)
	if err != nil {
		return report.Backtest{}, err
	}
	service.Policy.Mode = decide.ModeAuto
	test := report.NewBacktest(service.Name, j.Rules.Commit)
	test.LeftOut = past.leftOut
	var samples []trust.Sample
	// Oldest first, so that what one change leaves in a cache can serve the next, whose baseline it is.
	for _, step := range slices.Backward(past.steps) {
		progress(len(test.Changes), len(past.steps), step)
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
		judged := report.PastChange{Commit: step.Commit, PR: step.PR, Subject: step.Subject, MergedAt: step.At}
		if r, found := past.repairs[step.Commit]; found {
			judged.RepairedBy = &report.LaterFix{Commit: r.By.Commit, Subject: r.By.Subject, Files: r.Files}
		}
		revert := past.reverts[step.Commit].Commit
		test.Add(judged, verdict, revert)
		if c.Affected() && c.classes.Risk > decide.R0 {
			samples = append(samples, sampleOf(step, verdict.Decision, revert != "")...)
		}
	}
	test.Trust = record.TrustPolicy(service).Forecast(samples, periodOf(past.steps))
	return test, nil
}

// sampleOf returns the sample that the ledger would have made of a merged change, if any.
func sampleOf(step history.Step, d decide.Decision, reverted bool) []trust.Sample {
	sample := trust.Sample{PR: step.PR, Time: step.At, Class: trust.Good}
	switch {
	case d.Verdict == decide.Block:
		sample.Class = trust.Disagreement
	case !d.Clean():
		return nil
	case reverted:
		sample.Class = trust.Bad
	}
	return []trust.Sample{sample}
}

// periodOf is the time that it takes to make so many changes: one gap more than lie between the first and the last.
func periodOf(steps []history.Step) time.Duration {
	if len(steps) < 2 {
		return 0
	}
	byTime := func(a, b history.Step) int { return a.At.Compare(b.At) }
	between := slices.MaxFunc(steps, byTime).At.Sub(slices.MinFunc(steps, byTime).At)
	return between + between/time.Duration(len(steps)-1)
}

// evalOnce keeps each complete result under its input hash, which is how a backtest
// resumes. An incomplete one may be the machine's fault, and is tried again.
func (c *Case) evalOnce(ctx context.Context) (result.Result, error) {
	if c.gap != nil {
		return c.notRun(*c.gap, c.gapErr).Result, nil
	}
	if err := c.awaitAsThen(ctx); err != nil {
		return result.Result{}, fmt.Errorf("read the baseline's scenarios: %w", err)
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
