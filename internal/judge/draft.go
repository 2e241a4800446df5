package judge

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// draft is a decision made on one tip of the ledger, with the batch that records it there.
type draft struct {
	authority authority
	verdict   report.Report
	batch     ledger.Batch
	// repeated is true if the ledger has this decision already.
	repeated bool
}

// ageOf is how old a result counts as. A failure never expires, as it is kept and no new run would replace it.
func (c *Case) ageOf(r result.Result) time.Duration {
	if c.gap != nil || r.Failing() {
		return 0
	}
	return c.Judge.Now().Sub(r.FinishedAt)
}

func (run *decisionRun) draft(ctx context.Context, view *ledger.View) (draft, error) {
	c := run.c
	prior, err := c.priorEntries(ctx, view)
	if err != nil {
		return draft{}, err
	}
	// A run that overlapped ours may have found a failure with these inputs, or used the last attempt.
	attempt := *run
	switch kept, err := c.keptFailure(ctx, prior); {
	case err != nil:
		return draft{}, err
	case kept == nil:
	case !run.reused && run.lift.needsAnotherEval(kept.Result):
		attempt.outcome.Result = run.outcome.Result.Keeping(kept.Result)
	case !run.reused || source(kept.Result) != source(run.outcome.Result):
		attempt.outcome, attempt.reused = *kept, true
	}
	r := attempt.outcome.Result
	if spent := c.attemptsSpent(prior); spent != nil && !attempt.reused {
		r = r.Withhold(*spent)
	}

	scanned, err := c.Judge.Ledger.EntriesOf(ctx, view, c.Service, run.scan)
	if err != nil {
		return draft{}, err
	}
	var out draft
	if out.authority, err = c.Judge.authorityIn(ctx, view.With(scanned.Entries...), c.Service); err != nil {
		return draft{}, err
	}
	out.authority.facts.Recorded, out.authority.facts.Behind = true, run.scan.Behind()
	out.verdict = c.report(ctx, r, c.ageOf(attempt.outcome.Result), out.authority, c.Judge.Now())
	if out.authority.facts.Behind != "" {
		out.verdict.Warnings = append(out.verdict.Warnings, "outcomes were not all recorded: "+out.authority.facts.Behind)
	}
	out.repeated = attempt.reused && run.alreadyDecided(prior, out.verdict)
	if attempt.reused && !out.repeated {
		out.verdict.Result = c.withNewID(r)
	}
	c.Judge.Locate(ctx, &out.verdict)
	if out.repeated {
		if scanned.Matter {
			out.batch.Entries = scanned.Entries
		}
		return out, nil
	}
	out.batch, err = attempt.batchFor(out.verdict, prior)
	out.batch.Entries = slices.Concat(scanned.Entries, out.batch.Entries)
	if err == nil && c.landing != nil {
		var incident []ledger.Entry
		incident, err = attempt.incidentFor(ctx, view.With(scanned.Entries...), out.verdict)
		out.batch.Entries = append(out.batch.Entries, incident...)
	}
	return out, err
}

// alreadyDecided reports whether the latest decision on the change says the same about the same eval.
func (run *decisionRun) alreadyDecided(prior priorEntries, v report.Report) bool {
	c := run.c
	entries := prior.own
	if c.Change.PR == 0 {
		entries = prior.recent
	}
	latest, found := record.Last(entries, func(e ledger.Entry) bool {
		return e.Decision != nil && e.PR == c.Change.PR && (c.Change.PR != 0 || e.Decision.Head == c.Change.Head)
	})
	if !found {
		return false
	}
	was, now := latest.Decision, run.decisionEntry(v)
	return was.EvalID == now.EvalID && was.Head == now.Head && was.Base == now.Base && was.Baseline == now.Baseline &&
		was.Mode == now.Mode && was.Risk == now.Risk && was.Landed == now.Landed &&
		was.Verdict == now.Verdict && slices.Equal(was.Reasons, now.Reasons)
}

func (run *decisionRun) decisionEntry(v report.Report) *ledger.Decision {
	c, of := run.c, run.c.Change
	return &ledger.Decision{
		EvalID: v.Result.ID, Head: of.Head, Base: of.Base, Control: c.provenance.Control, Author: of.Author, Members: of.Members,
		Baseline: c.provenance.Baseline, EvaluatedAt: v.Result.FinishedAt, Tree: c.provenance.SubjectTree,
		Verdict: ledger.Verdict(v.Decision.Verdict.String()), Description: v.Description(), Clean: v.Decision.Clean(),
		Mode: v.Mode.String(), Trust: ledger.Level(v.Trust.Level.String()), Risk: int(c.classes.Risk),
		Landed: c.landing != nil, Reasons: storedReasons(v.Decision),
	}
}

func storedReasons(d decide.Decision) (stored []ledger.Reason) {
	for _, r := range d.Reasons {
		stored = append(stored, ledger.Reason{Code: string(r.Code), Verdict: ledger.Verdict(r.Verdict.String()), Digest: r.Digest()})
	}
	return stored
}

// transient reports whether a transient failure ended the eval.
func (run *decisionRun) transient() bool {
	_, gitFailed := errors.AsType[*gitrepo.Error](run.outcome.Fault)
	return (gitFailed || run.outcome.Transient) && !run.outcome.Result.Failing()
}

// spendsAttempt reports whether the author could have learned something of the holdouts. Those that started
// and did not finish count too, as the service could signal by stalling them. It could also signal by starving
// its baseline, so only an author's first few transient failures of a day are free.
func (run *decisionRun) spendsAttempt(published result.Result, prior priorEntries) bool {
	c := run.c
	if run.reused {
		return false
	}
	losses := 0
	for _, e := range prior.recent {
		if e.Eval != nil && e.Eval.Transient && e.Eval.Author == c.Change.Author {
			losses++
		}
	}
	unfinished := run.outcome.Result.Holdouts.Started() && !run.outcome.Result.Complete()
	return published.Holdouts.Failed() > 0 || unfinished && (!run.transient() || losses >= quickTries)
}

func (run *decisionRun) batchFor(v report.Report, prior priorEntries) (ledger.Batch, error) {
	c := run.c
	r, service := v.Result, c.Service.Name
	stored, err := r.Marshal()
	entry := &ledger.Eval{
		ID: r.ID, Exam: c.inputHash, Author: c.Change.Author, Failed: r.Failing(), Complete: r.Complete(),
		SpentAttempt: run.spendsAttempt(r, prior), Transient: run.transient(),
	}
	files := ledger.Report{Service: service, EvalID: r.ID, Result: stored, Sealed: run.outcome.Sealed}
	if r.Holdouts.State != run.outcome.Result.Holdouts.State {
		files.Sealed = nil // its size would show what was withheld
	}
	v.Recorded, v.Merge = true, report.Merge{}
	files.Markdown = []byte(v.Markdown())
	return ledger.Batch{
		Entries: []ledger.Entry{
			{Kind: ledger.KindEvalComplete, Service: service, PR: c.Change.PR, Eval: entry},
			{Kind: ledger.KindEvalDecision, Service: service, PR: c.Change.PR, Decision: run.decisionEntry(v)},
		},
		Reports: []ledger.Report{files},
	}, err
}
