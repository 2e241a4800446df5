package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

func (r *pullRun) enqueue(ctx context.Context, view *ledger.View) merging {
	m := merging{Merge: report.Merge{Action: report.MergeEnqueued, Reason: "it was added to the merge queue"}}
	if r.pull.Viewer == workflowLogin {
		m.warnings = []string{"the workflow's own token starts no merge_group run, so the queue will time out; use an App's token"}
	}
	if r.pull.InQueue {
		return m
	}
	ejections, err := r.ejections(ctx, view)
	if err != nil {
		return r.mergeFailed(err)
	}
	if ejections > 1 {
		return notMerged(report.MergeNone, "this head has failed in the queue twice; push a fix, or enqueue it by hand")
	}
	if err := r.github.Enqueue(ctx, r.repo, r.pull.PullSummary, r.change.Head); err != nil {
		return r.refusal(err)
	}
	return m
}

// ejections counts how often the queue has thrown the pull request out since this head was first judged.
func (r *pullRun) ejections(ctx context.Context, view *ledger.View) (int, error) {
	most := 0
	for _, name := range r.judge.Config.ServiceNames() {
		entries, err := view.Pull(ctx, name, r.pull.Number)
		if err != nil {
			return 0, err
		}
		first := slices.IndexFunc(entries, func(e ledger.Entry) bool { return e.Decision != nil && e.Decision.Head == r.change.Head })
		count := 0
		for _, event := range r.pull.QueueEvents {
			if first >= 0 && event.Action == ghclient.QueueRemoved && event.Actor.Login != r.pull.Viewer && event.At.Unix() >= entries[first].Time.Unix() {
				count++
			}
		}
		most = max(most, count)
	}
	return most, nil
}

// withdraw takes a queued pull request out of the queue, as GitHub may not, if a status that
// guards it is no longer green or if the gate queued it and would not do so now.
func (r *pullRun) withdraw(ctx context.Context) error {
	if r.DryRun || !r.pull.InQueue || r.pull.HeadSHA != r.change.Head || r.pull.BaseBranch != r.change.Base {
		return nil
	}
	why := "it is no longer green"
	red, err := r.guardIsRed(ctx)
	if err != nil {
		return err
	}
	if !red {
		held, err := r.heldInQueue(ctx, r.pull)
		if held == nil || err != nil {
			return err
		}
		why = held.Reason
	}
	r.judge.Host.Progress("taking " + r.change.Name + " out of the merge queue, as " + why)
	if err := r.github.Dequeue(ctx, r.repo, r.pull.PullSummary); err != nil {
		return err
	}
	r.pull.InQueue = false
	return nil
}

// guardIsRed looks at every service, judged in this run or not. One that only advises guards nothing.
func (r *pullRun) guardIsRed(ctx context.Context) (bool, error) {
	for _, service := range r.allServices() {
		name := r.contextFor(service, r.change.Base)
		if shown, _ := r.board.posted.Latest(name); shown.State != ghclient.StatusFailure {
			continue
		}
		if service.Policy.Mode == decide.ModeAuto {
			return true, nil
		}
		rules, err := r.github.Rules(ctx, r.repo, r.change.Base)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(rules.RequiredChecks, func(c ghclient.RequiredCheck) bool { return strings.EqualFold(c.Context, name) }) {
			return true, nil
		}
	}
	return false, nil
}
