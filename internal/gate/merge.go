package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

const (
	// maxRejudgings bounds how often one run chases a base or rules that keep moving.
	maxRejudgings = 2
	// workflowLogin is who a workflow's own token acts as.
	workflowLogin = "github-actions[bot]"
)

// mergeResult is what came of trying to merge.
type mergeResult struct {
	report.Merge
	warnings []string
	// outdated means that a verdict of this run must be given again first: the base, the rules or the facts have moved.
	outdated bool
	// landedOtherwise means that it was merged, and the tree that landed may not be the judged one.
	landedOtherwise bool
	// err is GitHub or git failing, as opposed to saying no.
	err error
}

func notMerged(action report.MergeAction, format string, args ...any) mergeResult {
	return mergeResult{Merge: report.Merge{Action: action, Reason: fmt.Sprintf(format, args...)}}
}

func (r *pullRun) mergeFailed(err error) mergeResult {
	m := notMerged(report.MergeFailed, "it was not merged: %v", err)
	m.err = fmt.Errorf("%s was not merged: %w", r.change.Name, err)
	return m
}

func (r *pullRun) heldOrFailed(held *report.Merge, err error) mergeResult {
	if err != nil {
		return r.mergeFailed(err)
	}
	return mergeResult{Merge: *held}
}

// mergeAfter merges if the verdicts permit it. It judges again, and replaces them, when they prove to be outdated.
func (r *pullRun) mergeAfter(ctx context.Context, verdicts *[]report.Report, earlierErr error) mergeResult {
	// The caller reports earlierErr, but knows nothing of an error in judging again.
	var againErr error
	for round := 0; ; round++ {
		switch {
		case !r.session.merges():
			return notMerged(report.MergeNone, "merging was not asked for")
		case slices.ContainsFunc(*verdicts, func(v report.Report) bool { return !v.Green() }):
			return mergeResult{Merge: lacksAllow(*verdicts...), err: againErr}
		case r.gate.Options.DryRun:
			return notMerged(report.MergeNone, "a dry run merges nothing")
		case earlierErr != nil || againErr != nil:
			return mergeResult{Merge: *notMerging("the verdict could not be published"), err: againErr}
		}
		m := r.merge(ctx, *verdicts)
		if !m.outdated || round == maxRejudgings || r.gate.Options.EvidenceDir != "" {
			return m
		}
		if err := r.followBase(ctx); err != nil {
			return r.mergeFailed(err)
		}
		var again []report.Report
		again, againErr = r.judgeAll(ctx, r.session.services)
		if len(again) > 0 {
			*verdicts = again
		}
	}
}

// lacksAllow names each verdict that is not ALLOW, with its first reason.
func lacksAllow(verdicts ...report.Report) report.Merge {
	m := report.Merge{Action: report.MergeNone, Reason: "merging needs ALLOW from every affected service"}
	for _, v := range verdicts {
		if d := v.Decision; !v.Green() && len(d.Reasons) > 0 {
			m.Reason += fmt.Sprintf("; %s gives %s (%s)", cmp.Or(v.Result.Service, "the gate"), d.Verdict, d.Reasons[0].Code)
		}
	}
	return m
}

// followBase moves the run to the present rules and base.
func (r *pullRun) followBase(ctx context.Context) error {
	s, err := r.gate.Open(ctx, control.BranchRef(r.change.Base))
	if err != nil {
		return err
	}
	if s.judge.Rules.Commit != r.session.judge.Rules.Commit {
		r.session = s
	}
	tip := s.refs.Commits[control.BranchRef(r.change.Base)]
	if tip == "" {
		return fmt.Errorf("the base branch %s does not exist", r.change.Base)
	}
	r.change.BaseTip = tip
	return r.session.judge.Clone.Fetch(ctx, tip)
}

// merge enqueues or merges the judged head, if everything read afresh still allows it.
func (r *pullRun) merge(ctx context.Context, verdicts []report.Report) mergeResult {
	r.commentBeforeMerge(ctx, verdicts)
	if r.gate.Options.Turn != nil && !r.pull.QueueEnabled {
		end, err := r.gate.Options.Turn(ctx, r.change.Base)
		if err != nil {
			return r.mergeFailed(err)
		}
		defer end()
	}
	view, err := r.rereadForMerge(ctx)
	if err != nil {
		return r.mergeFailed(err)
	}
	if held, err := r.heldByPull(ctx); held != nil || err != nil {
		return r.heldOrFailed(held, err)
	}
	allowed, m := r.allowances(ctx, view)
	if allowed == nil {
		return m
	}
	if r.pull.InQueue {
		return r.enqueue(ctx, view)
	}
	if held, err := r.heldByRepository(ctx); held != nil || err != nil {
		return r.heldOrFailed(held, err)
	}
	// Only a pull request that waits for nothing else is worth a new eval.
	var decisions []*ledger.Decision
	for _, a := range allowed {
		if m, stale := r.staleness(ctx, view, a); stale {
			return m
		}
		decisions = append(decisions, a.decision)
	}
	if r.pull.QueueEnabled {
		return r.enqueue(ctx, view)
	}
	return r.mergeDirectly(ctx, decisions)
}

// rereadForMerge reads again all that a merge rests on, as an eval or a sweep can be long. It returns the ledger.
func (r *pullRun) rereadForMerge(ctx context.Context) (*ledger.View, error) {
	view, err := r.session.judge.Ledger.Sync(ctx)
	if err != nil {
		return nil, err
	}
	// An earlier merge that went wrong must cost its trust first.
	judgedLandings, err := r.session.judge.JudgeLandings(ctx, view, r.session.services)
	if err != nil {
		return nil, err
	}
	clear(r.gate.writers)
	r.heads = nil
	if err := errors.Join(r.followBase(ctx), r.reread(ctx)); err != nil {
		return nil, err
	}
	if !judgedLandings && !hasCommands(r.pull) {
		return view, nil
	}
	if err := r.recordCommands(ctx); err != nil {
		return nil, err
	}
	return r.session.judge.Ledger.Sync(ctx)
}

// afterMerge judges what landed, if that is not what was judged.
func (r *pullRun) afterMerge(ctx context.Context, m mergeResult) error {
	if !m.landedOtherwise {
		return nil
	}
	s, err := r.gate.Open(ctx)
	if err == nil {
		err = s.RecordOutcomes(ctx)
	}
	if err != nil {
		return hint.With(fmt.Errorf("%s was merged, and what landed was not checked: %w", r.change.Name, err), "run sigil-ci sweep")
	}
	return nil
}

// mergeRefused sorts GitHub's no into waiting, giving up and failing.
func (r *pullRun) mergeRefused(err error) mergeResult {
	switch {
	case errors.Is(err, ghclient.ErrChecksPending):
		return mergeResult{Merge: *waitingFor("other checks (%v); a later event or sweep will finish the merge", err)}
	case errors.Is(err, ghclient.ErrNotReady):
		return mergeResult{Merge: *notReady()}
	case errors.Is(err, ghclient.ErrBehind):
		return mergeResult{Merge: *r.behind()}
	case errors.Is(err, ghclient.ErrStacked):
		return notMerged(report.MergeNone,
			"it is part of a stack, and merging it would also land the pull requests below; a person must merge it")
	case errors.Is(err, ghclient.ErrBaseMoved):
		return baseMoved()
	case errors.Is(err, ghclient.ErrHeadMoved):
		return notMerged(report.MergeNone, "the head has moved")
	case errors.Is(err, ghclient.ErrChecksFailing), errors.Is(err, ghclient.ErrRefused), errors.Is(err, ghclient.ErrNoQueue):
		return notMerged(report.MergeFailed, "GitHub refused: %v", err)
	}
	return r.mergeFailed(err)
}

// allowance is one service's ALLOW.
type allowance struct {
	service  config.Service
	decision *ledger.Decision
}

// allowances decides again for every service that the change affects, whether it was
// judged in this run or another. If one does not allow it, it returns nil, and why.
func (r *pullRun) allowances(ctx context.Context, view *ledger.View) ([]allowance, mergeResult) {
	var allowed []allowance
	for _, service := range r.session.allServices() {
		if !r.session.judge.Affects(ctx, service, r.change) {
			continue
		}
		own, worst, err := r.wantedForHead(ctx, view, service)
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
