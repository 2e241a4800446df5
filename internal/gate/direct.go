package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

func baseMoved() merging {
	m := notMerged(report.MergeWaiting, "the base has moved since it was judged; a later event or sweep will judge the new merge result")
	m.baseMoved = true
	return m
}

// mergeDirectly merges where there is no queue, provided that what lands is what was judged.
func (r *pullRun) mergeDirectly(ctx context.Context, decisions []*ledger.Decision) merging {
	method := r.judge.Config.CI.MergeMethod
	if method == "" {
		return notMerged(report.MergeNone, "the base branch has no merge queue, and merge_method is not set in [ci]")
	}
	if err := r.requiredChecks(ctx); err != nil {
		return r.refusal(err)
	}
	if r.Turn != nil {
		end, err := r.Turn(ctx, r.change.Base)
		if err != nil {
			return r.mergeFailed(err)
		}
		defer end()
	}
	tips, err := r.tips(ctx, r.change.Base)
	if err != nil {
		return r.mergeFailed(err)
	}
	if slices.ContainsFunc(decisions, func(d *ledger.Decision) bool { return d.Baseline != tips[r.change.Base] }) {
		return baseMoved()
	}
	commit, err := r.github.Merge(ctx, r.repo, r.pull.Number, r.change.Head, ghclient.MergeMethod(method))
	if err != nil {
		return r.refusal(err)
	}
	return merging{Merge: report.Merge{Action: report.MergeMerged, Reason: "it was merged as " + report.Short(commit)}}
}

// requiredChecks applies the branch's required checks itself, because GitHub
// does not for a token that may bypass them.
func (r *pullRun) requiredChecks(ctx context.Context) error {
	rules, err := r.github.Rules(ctx, r.repo, r.change.Base)
	if err != nil || len(rules.RequiredChecks) == 0 {
		return err
	}
	statuses, err := r.github.Statuses(ctx, r.repo, r.change.Head)
	if err != nil {
		return err
	}
	var runs []ghclient.CheckRun
	// Reading check runs takes a permission of its own, so it is done only if needed.
	if slices.ContainsFunc(rules.RequiredChecks, func(c ghclient.RequiredCheck) bool { return statuses.Count(c.Context) == 0 }) {
		if runs, err = r.github.CheckRuns(ctx, r.repo, r.change.Head); err != nil {
			return err
		}
	}
	var pending error
	for _, check := range rules.RequiredChecks {
		status, posted := statuses.Latest(check.Context)
		i := slices.IndexFunc(runs, func(run ghclient.CheckRun) bool {
			return run.Name == check.Context && (check.AppID == 0 || run.AppID == check.AppID)
		})
		switch {
		case posted && status.State == ghclient.StatusSuccess, !posted && i >= 0 && runs[i].Passed():
		case posted && status.State != ghclient.StatusPending, !posted && i >= 0 && runs[i].Completed:
			return fmt.Errorf("%s: %w", check.Context, ghclient.ErrChecksFailing)
		default:
			pending = ghclient.ErrChecksPending
		}
	}
	return pending
}
