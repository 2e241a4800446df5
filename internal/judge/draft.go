package judge

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// draft is a decision made on one tip of the ledger, with the batch that records it there.
type draft struct {
	standing standing
	verdict  report.Verdict
	batch    ledger.Batch
}

// ageOf is how old a result counts as. A failure never expires, as it is kept and no new run would replace it.
func (c *Case) ageOf(r result.Result) time.Duration {
	if c.obstacle != nil || r.Failing() {
		return 0
	}
	return c.Now().Sub(r.FinishedAt)
}

func (h *hearing) draft(ctx context.Context, view *ledger.View) (draft, error) {
	d, err := h.dossier(ctx, view)
	if err != nil {
		return draft{}, err
	}
	// A run that overlapped ours may have failed this exam, or used the last attempt.
	attempt := *h
	if kept, err := h.keptFailure(ctx, d); err != nil {
		return draft{}, err
	} else if kept != nil && (!h.recalled || source(kept.Result) != source(h.outcome.Result)) {
		attempt.outcome, attempt.recalled = *kept, true
	}
	r := attempt.outcome.Result
	if spent := h.attemptsSpent(d); spent != nil && !attempt.recalled {
		r = r.Withhold(*spent)
	}

	fresh, err := h.newsFor(ctx, view, h.Service, h.seen)
	if err != nil {
		return draft{}, err
	}
	var out draft
	if out.standing, err = h.standingIn(ctx, view.With(fresh.entries...), h.Service); err != nil {
		return draft{}, err
	}
	out.standing.Recorded, out.standing.Behind = true, h.seen.behind()
	out.verdict = h.verdict(ctx, r, h.ageOf(attempt.outcome.Result), out.standing)
	if out.standing.Behind != "" {
		out.verdict.Warnings = append(out.verdict.Warnings, "outcomes were not all recorded: "+out.standing.Behind)
	}
	if attempt.recalled && h.alreadyDecided(d, out.verdict) {
		if fresh.matters {
			out.batch.Entries = fresh.entries
		}
		return out, nil
	}
	if attempt.recalled {
		out.verdict.Result = h.reissue(r)
	}
	out.batch, err = attempt.batchFor(out.verdict, d)
	out.batch.Entries = slices.Concat(fresh.entries, out.batch.Entries)
	if err == nil && h.landing != nil {
		var incident []ledger.Entry
		incident, err = attempt.incidentFor(ctx, view.With(fresh.entries...), out.verdict)
		out.batch.Entries = append(out.batch.Entries, incident...)
	}
	return out, err
}

// alreadyDecided reports whether the latest decision on the change says the same about the same eval.
func (h *hearing) alreadyDecided(d dossier, v report.Verdict) bool {
	entries := d.own
	if h.PR == 0 {
		entries = d.recent
	}
	latest, found := last(entries, func(e ledger.Entry) bool {
		return e.Decision != nil && e.PR == h.PR && (h.PR != 0 || e.Decision.Head == h.Head)
	})
	if !found {
		return false
	}
	was, now := latest.Decision, h.decisionEntry(v)
	return was.EvalID == now.EvalID && was.Head == now.Head && was.Base == now.Base && was.Mode == now.Mode && was.Risk == now.Risk &&
		was.Baseline == now.Baseline && was.Landed == now.Landed && was.Verdict == now.Verdict && slices.Equal(was.Reasons, now.Reasons)
}

func (h *hearing) decisionEntry(v report.Verdict) *ledger.Decision {
	return &ledger.Decision{
		EvalID: v.Result.ID, Head: h.Head, Base: h.Base, Control: h.Commit, Author: h.Author,
		Baseline: h.provenance.Baseline, EvaluatedAt: v.Result.FinishedAt, Tree: h.provenance.SubjectTree,
		Verdict: ledger.Verdict(v.Decision.Verdict.String()), Description: v.Description(), Clean: v.Decision.Clean(),
		Mode: v.Mode.String(), Trust: ledger.Level(v.Trust.Level.String()), Risk: int(h.paths.Risk), Members: h.Members,
		Landed: h.landing != nil, Reasons: storedReasons(v.Decision),
	}
}

// transient reports whether a failure that may pass ended the eval.
func (h *hearing) transient() bool {
	_, gitFailed := errors.AsType[*gitrepo.Error](h.outcome.Fault)
	return (gitFailed || h.outcome.Transient) && !h.outcome.Result.Failing()
}

// spendsAttempt reports whether the author could have learned something of the holdouts. Those that started
// and did not finish count too, as the service could signal by stalling them. It could also starve its
// baseline, so a lost baseline is excused only as often in a day as a sweep tries again at once.
func (h *hearing) spendsAttempt(published result.Result, d dossier) bool {
	if h.recalled {
		return false
	}
	losses := 0
	for _, e := range d.recent {
		if e.Eval != nil && e.Eval.Transient && e.Eval.Author == h.Author {
			losses++
		}
	}
	unfinished := h.outcome.Result.Holdouts.Started() && !h.outcome.Result.Complete()
	return published.Holdouts.Failed() > 0 || unfinished && (!h.transient() || losses >= quickTries)
}

func (h *hearing) batchFor(v report.Verdict, d dossier) (ledger.Batch, error) {
	r, service := v.Result, h.Service.Name
	stored, err := r.Marshal()
	sat := &ledger.Eval{
		ID: r.ID, Exam: h.exam, Author: h.Author, Failed: r.Failing(), Complete: r.Complete(),
		SpentAttempt: h.spendsAttempt(r, d), Transient: h.transient(),
	}
	files := ledger.Report{Service: service, EvalID: r.ID, Result: stored, Sealed: h.outcome.Sealed}
	if r.Holdouts.State != h.outcome.Result.Holdouts.State {
		files.Sealed = nil // its size would show what was withheld
	}
	v.Recorded, v.Merge = true, report.Merge{}
	files.Markdown = []byte(v.Markdown())
	return ledger.Batch{
		Entries: []ledger.Entry{
			{Kind: ledger.KindEvalComplete, Service: service, PR: h.PR, Eval: sat},
			{Kind: ledger.KindEvalDecision, Service: service, PR: h.PR, Decision: h.decisionEntry(v)},
		},
		Reports: []ledger.Report{files},
	}, err
}
