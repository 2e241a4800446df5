package gate

import (
	"context"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// mergeStatePauses are the waits between looks at a merge state that may only be lagging.
var mergeStatePauses = []time.Duration{time.Second, 2 * time.Second}

func baseMoved() mergeResult {
	m := notMerged(report.MergeWaiting, "the base has moved since it was judged; a later event or sweep will judge the new merge result")
	m.outdated = true
	return m
}

// heldByRules applies the branch's rules about reviews and being up to date. GitHub
// does not apply them to a token that may bypass them, and the gate never uses that right.
func (r *pullRun) heldByRules(ctx context.Context, rules ghclient.Rules) (*report.Merge, error) {
	reviews, err := r.gate.writersReviews(ctx, r.pull)
	if err != nil {
		return nil, err
	}
	approvals := 0
	for _, review := range status.LatestReviews(reviews) {
		stale := review.CommitSHA != r.change.Head || !review.SubmittedAt.After(r.pull.ForcePushedAt)
		if review.State == ghclient.ReviewApproved && (!stale || !rules.DismissesStaleApprovals) {
			approvals++
		}
	}
	switch {
	case approvals < rules.RequiredApprovals:
		required := decide.Count(rules.RequiredApprovals, "approval")
		return waitingFor("the %s that the branch's rules require; it has %d", required, approvals), nil
	case r.pull.ReviewDecision == ghclient.ReviewDecisionRequired, r.pull.ReviewDecision == ghclient.ReviewDecisionChangesRequested:
		return waitingFor("an approval that the branch's rules require"), nil
	case !rules.Strict || r.pull.QueueEnabled:
		return nil, nil
	}
	upToDate, err := r.session.judge.Clone.Repo.IsAncestor(ctx, r.change.BaseTip, r.change.Head)
	if err != nil || upToDate {
		return nil, err
	}
	return r.behind(), nil
}

func (r *pullRun) behind() *report.Merge {
	return waitingFor("its branch to be updated: it is behind %s, whose rules forbid that", r.change.Base)
}

// heldByMergeState asks GitHub about the rules that the gate cannot read or apply, such as classic protection.
func (r *pullRun) heldByMergeState(ctx context.Context) (*report.Merge, error) {
	state, err := r.gate.github.MergeState(ctx, r.gate.repo, r.pull.Number)
	for _, pause := range mergeStatePauses {
		if err != nil || state != ghclient.MergeStateBlocked && state != ghclient.MergeStateUnknown {
			break
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		state, err = r.gate.github.MergeState(ctx, r.gate.repo, r.pull.Number)
	}
	if err != nil {
		return nil, err
	}
	switch state {
	case ghclient.MergeStateClean, ghclient.MergeStateUnstable, ghclient.MergeStateHasHooks:
		return nil, nil
	case ghclient.MergeStateBehind:
		return r.behind(), nil
	case ghclient.MergeStateDirty:
		return waitingFor("its conflicts with %s to be resolved", r.change.Base), nil
	case ghclient.MergeStateBlocked:
		return waitingFor("a rule of %s to be met; GitHub's merge box says which, and the gate bypasses none", r.change.Base), nil
	default:
		return notReady(), nil
	}
}

func notReady() *report.Merge {
	return waitingFor("GitHub to work out whether it can merge; a later event or sweep will finish the merge")
}

// mergeDirectly merges where there is no queue, provided that what lands is what was judged.
func (r *pullRun) mergeDirectly(ctx context.Context, decisions []*ledger.Decision) mergeResult {
	judgedOnAnother := func(tip string) bool {
		return slices.ContainsFunc(decisions, func(d *ledger.Decision) bool { return d.Baseline != tip })
	}
	if held, err := r.heldByMergeState(ctx); held != nil || err != nil {
		return r.heldOrFailed(held, err)
	}
	tips, err := r.session.tips(ctx, r.change.Base)
	if err != nil {
		return r.mergeFailed(err)
	}
	if judgedOnAnother(tips[r.change.Base]) {
		return baseMoved()
	}
	method := ghclient.MergeMethod(r.session.judge.Rules.Config.CI.MergeMethod)
	commit, err := r.gate.github.Merge(ctx, r.gate.repo, r.pull.Number, r.change.Head, method)
	if err != nil {
		return r.mergeRefused(err)
	}
	m := mergeResult{Merge: report.Merge{Action: report.MergeMerged, Reason: "it was merged as " + report.Short(commit)}}
	m.landedOtherwise = !r.landedAsJudged(ctx, commit, decisions)
	if r.pull.Viewer == workflowLogin {
		m.warnings = []string{"a merge by the workflow's own token starts no push workflow, so nothing deploys; use an App's token"}
	}
	return m
}

// landedAsJudged looks for a push in the instant before the merge, which GitHub cannot make conditional on the base.
func (r *pullRun) landedAsJudged(ctx context.Context, commit string, decisions []*ledger.Decision) bool {
	if r.session.judge.Clone.Fetch(ctx, commit) != nil {
		return false
	}
	tree, err := r.session.judge.Clone.Repo.TreeOf(ctx, commit)
	return err == nil && !slices.ContainsFunc(decisions, func(d *ledger.Decision) bool { return d.Tree != tree })
}
