package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate/standing"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

const (
	// maxRejudgings bounds how often one run chases a base that keeps moving.
	maxRejudgings = 2
	// workflowLogin is who a workflow's own token acts as.
	workflowLogin = "github-actions[bot]"
)

// merging is what came of trying to merge.
type merging struct {
	report.Merge
	warnings []string
	// baseMoved means that the merge result would be one that nobody judged.
	baseMoved bool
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

// mergeAfter merges if the verdicts permit it. It judges again, and replaces
// them, when a direct merge finds that the base has moved.
func (r *pullRun) mergeAfter(ctx context.Context, verdicts *[]report.Verdict, trouble error) merging {
	for round := 0; ; round++ {
		switch {
		case !r.merges():
			return notMerged(report.MergeNone, "merging was not asked for")
		case slices.ContainsFunc(*verdicts, func(v report.Verdict) bool { return !v.Green() }):
			return notMerged(report.MergeNone, "merging needs ALLOW from every affected service")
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
		if !m.baseMoved || round == maxRejudgings || r.EvidenceDir != "" {
			return m
		}
		moved, err := r.followBase(ctx)
		if err != nil {
			return r.mergeFailed(err)
		}
		if !moved {
			return m // it is another job's verdict that is behind
		}
		var again []report.Verdict
		if again, trouble = r.judgeAll(ctx); len(again) > 0 {
			*verdicts = again
		}
	}
}

// followBase moves the run to the present rules and base, and reports whether the base had moved.
func (r *pullRun) followBase(ctx context.Context) (bool, error) {
	s, err := r.Open(ctx, judge.BranchRef(r.change.Base))
	if err != nil {
		return false, err
	}
	tip := s.refs.Commits[judge.BranchRef(r.change.Base)]
	moved := tip != r.change.BaseTip
	r.Session, r.change.BaseTip = s, tip
	return moved, s.judge.Fetch(ctx, tip)
}

// merge enqueues or merges the judged head, if everything read afresh still allows it.
func (r *pullRun) merge(ctx context.Context, verdicts []report.Verdict) merging {
	r.announce(ctx, verdicts)
	view, err := r.judge.Sync(ctx)
	if err == nil {
		err = r.reread(ctx)
	}
	if err != nil {
		return r.mergeFailed(err)
	}
	if m, settled := r.pullForbids(ctx); settled {
		return m
	}
	decisions, m := r.allowances(ctx, view)
	if decisions == nil {
		return m
	}
	if r.pull.QueueEnabled {
		return r.enqueue(ctx, view)
	}
	return r.mergeDirectly(ctx, decisions)
}

// pullForbids returns what the pull request's own state says, if that settles the matter.
func (r *pullRun) pullForbids(ctx context.Context) (merging, bool) {
	pull := r.pull
	switch {
	case pull.HeadSHA != r.change.Head:
		return notMerged(report.MergeNone, "the head has moved to %s", report.Short(pull.HeadSHA)), true
	case pull.BaseBranch != r.change.Base:
		return notMerged(report.MergeNone, "the base has changed"), true
	case pull.State == ghclient.PullMerged:
		return notMerged(report.MergeNone, "it has already been merged"), true
	case pull.State != ghclient.PullOpen:
		return notMerged(report.MergeNone, "it has been closed"), true
	case pull.Draft:
		return notMerged(report.MergeNone, "it is a draft"), true
	}
	// Anyone with write access can stop a merge, approver or not.
	var reviews []ghclient.Review
	for _, review := range pull.Reviews {
		if review.Author.IsBot || review.State == ghclient.ReviewCommented {
			continue
		}
		writes, err := r.canWrite(ctx, review.Author.Login)
		if err != nil {
			return r.mergeFailed(err), true
		}
		if writes {
			reviews = append(reviews, review)
		}
	}
	if login, objected := standing.Objector(reviews); objected {
		return notMerged(report.MergeNone, "%s has asked for changes", login), true
	}
	if n := len(pull.QueueEvents); n > 0 && !pull.InQueue {
		if last := pull.QueueEvents[n-1]; last.Action == ghclient.QueueRemoved && !last.Actor.IsBot {
			return notMerged(report.MergeNone, "a person took it out of the queue, so only a person puts it back"), true
		}
	}
	return merging{}, false
}

// allowances returns the ALLOW of every service that the change affects, in this
// run or another. If one is lacking it returns nil, and why.
func (r *pullRun) allowances(ctx context.Context, view *ledger.View) ([]*ledger.Decision, merging) {
	siblings, err := r.siblings(ctx)
	if err != nil {
		return nil, r.mergeFailed(err)
	}
	var decisions []*ledger.Decision
	for _, name := range r.judge.Config.ServiceNames() {
		service, err := r.judge.Config.Service(name)
		if err != nil {
			return nil, r.mergeFailed(err)
		}
		if !r.judge.Affects(ctx, service, r.change) {
			continue
		}
		now, err := r.strictest(ctx, view, service, siblings)
		switch {
		case err != nil:
			return nil, r.mergeFailed(err)
		case now.State == standing.Unjudged:
			return nil, notMerged(report.MergeWaiting, "it is waiting for the verdict of %s", name)
		case now.State != standing.Allowed:
			return nil, notMerged(report.MergeNone, "%s does not allow it (%s)", name, now.Description)
		}
		decisions = append(decisions, now.Decision)
	}
	return decisions, notMerged(report.MergeNone, "it affects no service, so nothing has allowed it")
}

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

// refusal sorts GitHub's no into waiting, giving up and failing.
func (r *pullRun) refusal(err error) merging {
	switch {
	case errors.Is(err, ghclient.ErrChecksPending):
		return notMerged(report.MergeWaiting, "it is waiting for other checks; a later event or sweep will finish the merge")
	case errors.Is(err, ghclient.ErrBaseMoved):
		return baseMoved()
	case errors.Is(err, ghclient.ErrHeadMoved):
		return notMerged(report.MergeNone, "the head has moved")
	case errors.Is(err, ghclient.ErrChecksFailing), errors.Is(err, ghclient.ErrRefused), errors.Is(err, ghclient.ErrNoQueue):
		return notMerged(report.MergeFailed, "GitHub refused: %v", err)
	}
	return r.mergeFailed(err)
}
