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
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

const (
	// maxRejudgings bounds how often one run chases a base or rules that keep moving.
	maxRejudgings = 2
	// workflowLogin is who a workflow's own token acts as.
	workflowLogin = "github-actions[bot]"
)

// merging is what came of trying to merge.
type merging struct {
	report.Merge
	warnings []string
	// outdated means that a verdict of this run must be given again first: the base, the rules or the facts have moved.
	outdated bool
	// landedOtherwise means that it was merged, and the tree that landed may not be the judged one.
	landedOtherwise bool
	// err is GitHub or git failing, as opposed to saying no.
	err error
}

func notMerged(action report.MergeAction, format string, args ...any) merging {
	return merging{Merge: report.Merge{Action: action, Reason: fmt.Sprintf(format, args...)}}
}

func (r *pullRun) mergeFailed(err error) merging {
	m := notMerged(report.MergeFailed, "it was not merged: %v", err)
	m.err = fmt.Errorf("%s was not merged: %w", r.change.Name, err)
	return m
}

func (r *pullRun) heldOrFailed(held *report.Merge, err error) merging {
	if err != nil {
		return r.mergeFailed(err)
	}
	return merging{Merge: *held}
}

// mergeAfter merges if the verdicts permit it. It judges again, and replaces them, when they prove to be outdated.
func (r *pullRun) mergeAfter(ctx context.Context, verdicts *[]report.Report, trouble error) merging {
	for round := 0; ; round++ {
		switch {
		case !r.merges():
			return notMerged(report.MergeNone, "merging was not asked for")
		case slices.ContainsFunc(*verdicts, func(v report.Report) bool { return !v.Green() }):
			m := lacksAllow(*verdicts)
			if round > 0 {
				m.err = trouble
			}
			return m
		case r.DryRun:
			return notMerged(report.MergeNone, "a dry run merges nothing")
		case trouble != nil:
			m := notMerged(report.MergeNone, "the verdict could not be published")
			if round > 0 {
				m.err = trouble
			}
			return m
		}
		m := r.merge(ctx, *verdicts)
		if !m.outdated || round == maxRejudgings || r.EvidenceDir != "" {
			return m
		}
		if err := r.followBase(ctx); err != nil {
			return r.mergeFailed(err)
		}
		var again []report.Report
		if again, trouble = r.judgeAll(ctx, r.services); len(again) > 0 {
			*verdicts = again
		}
	}
}

// lacksAllow names each verdict that is not ALLOW, with its first reason.
func lacksAllow(verdicts []report.Report) merging {
	m := notMerged(report.MergeNone, "merging needs ALLOW from every affected service")
	for _, v := range verdicts {
		if !v.Green() && len(v.Decision.Reasons) > 0 {
			m.Reason += fmt.Sprintf("; %s gives %s (%s)", cmp.Or(v.Result.Service, "the gate"), v.Decision.Verdict, v.Decision.Reasons[0].Code)
		}
	}
	return m
}

// followBase moves the run to the present rules and base.
func (r *pullRun) followBase(ctx context.Context) error {
	s, err := r.Open(ctx, control.BranchRef(r.change.Base))
	if err != nil {
		return err
	}
	if s.judge.Rules.Commit != r.judge.Rules.Commit {
		r.Session = s
	}
	tip := s.refs.Commits[control.BranchRef(r.change.Base)]
	if tip == "" {
		return fmt.Errorf("the base branch %s does not exist", r.change.Base)
	}
	r.change.BaseTip = tip
	return r.judge.Clone.Fetch(ctx, tip)
}

// merge enqueues or merges the judged head, if everything read afresh still allows it.
func (r *pullRun) merge(ctx context.Context, verdicts []report.Report) merging {
	r.announce(ctx, verdicts)
	if r.Turn != nil && !r.pull.QueueEnabled {
		end, err := r.Turn(ctx, r.change.Base)
		if err != nil {
			return r.mergeFailed(err)
		}
		defer end()
	}
	view, err := r.catchUp(ctx)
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

// catchUp reads again all that a merge rests on, as an eval or a sweep can be long. It returns the ledger.
func (r *pullRun) catchUp(ctx context.Context) (*ledger.View, error) {
	view, err := r.judge.Ledger.Sync(ctx)
	if err != nil {
		return nil, err
	}
	// An earlier merge that went wrong must cost its trust first.
	judgedLandings, err := r.judge.JudgeLandings(ctx, view, r.services)
	if err != nil {
		return nil, err
	}
	clear(r.writers)
	if err := errors.Join(r.followBase(ctx), r.reread(ctx)); err != nil {
		return nil, err
	}
	if !judgedLandings && len(r.unanswered()) == 0 {
		return view, nil
	}
	if err := r.obey(ctx); err != nil {
		return nil, err
	}
	return r.judge.Ledger.Sync(ctx)
}

// afterMerge judges what landed, if that is not what was judged.
func (r *pullRun) afterMerge(ctx context.Context, m merging) error {
	if !m.landedOtherwise {
		return nil
	}
	s, err := r.Open(ctx)
	if err == nil {
		err = s.RecordOutcomes(ctx, nil)
	}
	if err != nil {
		return hint.With(fmt.Errorf("%s was merged, and what landed was not checked: %w", r.change.Name, err), "run sigil-ci sweep")
	}
	return nil
}

// refusal sorts GitHub's no into waiting, giving up and failing.
func (r *pullRun) refusal(err error) merging {
	switch {
	case errors.Is(err, ghclient.ErrChecksPending):
		return merging{Merge: *waitingFor("other checks (%v); a later event or sweep will finish the merge", err)}
	case errors.Is(err, ghclient.ErrNotReady):
		return merging{Merge: *notReady()}
	case errors.Is(err, ghclient.ErrBehind):
		return merging{Merge: *r.behind()}
	case errors.Is(err, ghclient.ErrStacked):
		return notMerged(report.MergeNone, "it is part of a stack, and merging it would also land the pull requests below; a person must merge it")
	case errors.Is(err, ghclient.ErrBaseMoved):
		return baseMoved()
	case errors.Is(err, ghclient.ErrHeadMoved):
		return notMerged(report.MergeNone, "the head has moved")
	case errors.Is(err, ghclient.ErrChecksFailing), errors.Is(err, ghclient.ErrRefused), errors.Is(err, ghclient.ErrNoQueue):
		return notMerged(report.MergeFailed, "GitHub refused: %v", err)
	}
	return r.mergeFailed(err)
}
