package judge

import (
	"context"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// Check judges a commit of the working tree as a pull request would be judged, but without the holdouts, the mode, trust or a key.
// The verdict is ALLOW if there is no finding. Nothing is recorded.
func (j *Judge) Check(ctx context.Context, service config.Service, commit string) report.Report {
	mode := service.Policy.Mode
	service.Policy.Mode = decide.ModeAuto
	c := j.Prepare(ctx, service, Change{Name: "the working tree", Head: commit, Base: j.Rules.Branch, BaseTip: j.Rules.Commit})
	verdict := c.notAffected()
	if c.Affected() {
		c.leavesHoldouts = true
		r := c.Eval(ctx, nil).Result
		verdict = c.supposing(ctx, r, Supposition{Trust: decide.TrustHigh, Time: j.Now()})
		if r.Holdouts.State == result.HoldoutsSkipped {
			verdict.Decision = withoutNoScenarios(verdict.Decision)
		}
	}
	verdict.Mode, verdict.Trust.Level, verdict.DryRun, verdict.Local = mode, decide.TrustNone, true, true
	verdict.KeyHolders, verdict.Reproduce = nil, ""
	return verdict
}

// Solo starts the commit that the rules come from, with no baseline. It is for the rules of a working tree.
func (j *Judge) Solo(ctx context.Context, service config.Service, use eval.Use) error {
	c := j.Prepare(ctx, service, Change{Head: j.Rules.Commit, Base: j.Rules.Branch, BaseTip: j.Rules.Commit})
	if c.gap != nil {
		return hint.With(errors.New(c.gap.Cause), c.gap.Next)
	}
	host := j.Host
	// Only a person's own work, on a machine where it may run with all their access, writes the cache that evals read.
	head, err := j.Clone.Repo.Resolve(ctx, j.Rules.Commit+"^")
	if err != nil || j.Host.NoSandbox != eval.RunUnconfined || !change.IsOwnWork(ctx, j.Clone, "HEAD", head, head) {
		host.CacheDir += "-working"
	}
	return eval.Solo(ctx, host, c.request(), use)
}

// withoutNoScenarios is for a service whose only evidence may be its holdouts.
func withoutNoScenarios(d decide.Decision) decide.Decision {
	d.Reasons = slices.DeleteFunc(d.Reasons, func(r decide.Reason) bool { return r.Code == decide.NoScenarios })
	if len(d.Reasons) == 0 {
		d.Verdict = decide.Allow
	}
	return d
}
