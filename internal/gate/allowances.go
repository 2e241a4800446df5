package gate

import (
	"context"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// allowance is one service's ALLOW.
type allowance struct {
	service  config.Service
	decision *ledger.Decision
}

// allowances decides again for every service that the change affects, whether it was
// judged in this run or another. If one does not allow it, it returns nil, and why.
func (r *pullRun) allowances(ctx context.Context, view *ledger.View) ([]allowance, mergeResult) {
	siblings, err := r.siblings(ctx)
	if err != nil {
		return nil, r.mergeFailed(err)
	}
	var allowed []allowance
	for _, service := range r.session.allServices() {
		if !r.session.judge.Affects(ctx, service, r.change) {
			continue
		}
		own, worst, err := r.wantedForHead(ctx, view, service, siblings)
		if err != nil {
			return nil, r.mergeFailed(err)
		}
		if worst.State == status.Allowed {
			allowed = append(allowed, allowance{service, own.Decision.Recorded})
			continue
		}
		m := notMerged(report.MergeNone, "%s does not allow it (%s)", service.Name, worst.Description)
		if worst.State == status.Unjudged {
			m = notMerged(report.MergeWaiting, "it is waiting for the verdict of %s", service.Name)
		}
		switch d := own.Decision; {
		case d == nil || !r.session.judges(service):
		case d.Recorded.Verdict == ledger.Allow && !d.Today.Green():
			m.outdated = true
		case d.Override != nil:
			_, m.err = r.syncStatus(ctx, service, view) // it may just have been recorded
		}
		return nil, m
	}
	return allowed, notMerged(report.MergeNone, "it affects no service, so nothing has allowed it")
}

// staleness says why an ALLOW's eval is not of what would land, or not under today's scenarios and settings.
func (r *pullRun) staleness(ctx context.Context, view *ledger.View, a allowance) (m mergeResult, stale bool) {
	if !r.pull.QueueEnabled && a.decision.Baseline != r.change.BaseTip {
		m = baseMoved()
	} else if outdated, err := r.session.judge.EvalOutdated(ctx, view, a.service, r.change, a.decision); err != nil {
		return r.mergeFailed(err), true
	} else if outdated {
		const reason = "the scenarios or settings of %s have changed since it was judged; a later event or sweep will judge it again"
		m = notMerged(report.MergeWaiting, reason, a.service.Name)
	} else {
		return m, false
	}
	m.outdated = r.session.judges(a.service)
	return m, true
}
