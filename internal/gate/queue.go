package gate

import (
	"context"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate/hold"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// maxEjections is how often a head may fail in the queue before only a person puts it back.
const maxEjections = 2

func (r *pullRun) enqueue(ctx context.Context, view *ledger.View) mergeResult {
	m := mergeResult{Merge: report.Merge{Action: report.MergeEnqueued, Reason: "it was added to the merge queue"}}
	if r.pull.Viewer == workflowLogin {
		m.warnings = []string{"the workflow's own token starts no merge_group run, so the queue will time out; use an App's token"}
	}
	if r.pull.InQueue {
		return m
	}
	if held, err := r.heldByEjections(ctx, view); held != nil || err != nil {
		return r.heldOrFailed(held, err)
	}
	if err := r.gate.github.Enqueue(ctx, r.gate.repo, r.pull.PullSummary, r.change.Head); err != nil {
		return r.mergeRefused(err)
	}
	return m
}

// heldByEjections keeps a head out of the queue that has been thrown out twice. Groups that
// failed for a transient cause do not count, and only make the next try wait.
func (r *pullRun) heldByEjections(ctx context.Context, view *ledger.View) (*report.Merge, error) {
	since, err := r.firstJudged(ctx, view)
	if err != nil {
		return nil, err
	}
	ejections := 0
	for _, event := range r.pull.QueueEvents {
		if event.Action == ghclient.QueueRemoved && event.Actor.Login != r.pull.Viewer && event.At.Unix() >= since.Unix() {
			ejections++
		}
	}
	if ejections < maxEjections {
		return nil, nil
	}
	excused, due, err := r.session.judge.TransientGroups(ctx, view, r.pull.Number, since)
	switch {
	case err != nil:
		return nil, err
	case ejections-excused >= maxEjections:
		return notMerging("this head has failed in the queue twice; push a fix, or enqueue it by hand"), nil
	case !due:
		return waitingFor("a pause to end: its merge groups could not be judged, and a later sweep will queue it again"), nil
	}
	return nil, nil
}

// firstJudged returns when any service first decided on this head.
func (r *pullRun) firstJudged(ctx context.Context, view *ledger.View) (time.Time, error) {
	first := r.session.judge.Now()
	for _, service := range r.session.allServices() {
		entries, err := view.Pull(ctx, service.Name, r.pull.Number)
		if err != nil {
			return first, err
		}
		for _, e := range entries {
			if e.Decision != nil && e.Decision.Head == r.change.Head && e.Time.Before(first) {
				first = e.Time
			}
		}
	}
	return first, nil
}

// dequeueIfHeld takes a queued pull request out of the queue, as GitHub may not, if a status that
// guards it is no longer green or if the gate queued it and would not do so now.
func (r *pullRun) dequeueIfHeld(ctx context.Context) error {
	if r.gate.Options.DryRun || !r.pull.InQueue || r.pull.HeadSHA != r.change.Head || r.pull.BaseBranch != r.change.Base {
		return nil
	}
	why := "it is no longer green"
	red, err := r.guardIsRed(ctx)
	if err != nil {
		return err
	}
	if !red {
		held, err := r.session.heldInQueue(ctx, r.pull)
		if held == nil || err != nil {
			return err
		}
		why = held.Reason
	}
	r.session.judge.Host.Progress("taking " + r.change.Name + " out of the merge queue, as " + why)
	if err := r.gate.github.Dequeue(ctx, r.gate.repo, r.pull.PullSummary); err != nil {
		return err
	}
	r.pull.InQueue = false
	return nil
}

// guardIsRed looks at every service, judged in this run or not. One that only advises guards nothing.
func (r *pullRun) guardIsRed(ctx context.Context) (bool, error) {
	for _, service := range r.session.allServices() {
		name := r.session.contextFor(service, r.change.Base)
		if state, _ := r.statuses.latest(name); state != ghclient.StatusFailure {
			continue
		}
		if service.Policy.Mode == decide.ModeAuto {
			return true, nil
		}
		rules, err := r.gate.github.Rules(ctx, r.gate.repo, r.change.Base)
		if err != nil {
			return false, err
		}
		if hold.IsRequired(rules.RequiredChecks, name) {
			return true, nil
		}
	}
	return false, nil
}
