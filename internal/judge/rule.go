package judge

import (
	"context"
	"errors"
	"fmt"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Procedure says how a case is heard.
type Procedure struct {
	// DryRun decides as a real run would, and records nothing.
	DryRun bool
	// Public says that the author can read the output even of a dry run.
	Public bool
	// NeedEvidence runs the scenarios even if an earlier pass could stand in for them.
	NeedEvidence bool
	// Evaluating is called before scenarios are run. An error ends the case.
	Evaluating func(context.Context) error
	Observe    Observer
}

// Ruling is a verdict with what stands behind it.
type Ruling struct {
	report.Verdict
	// Evidence is never nil, but is empty if no runner was started.
	Evidence *evidence.Record
	// View is the ledger with the decision on it, or nil if it is not Recorded.
	View *ledger.View
}

// hearing is a case in progress.
type hearing struct {
	*Case
	Procedure
	outcome eval.Outcome
	// recalled is true if outcome comes from the ledger.
	recalled bool
	seen     *look
}

// Rule evaluates the case, decides and records the decision. Nothing that goes
// wrong on the way gives ALLOW: it becomes a reason. The only error is Evaluating's.
func (c *Case) Rule(ctx context.Context, p Procedure) (Ruling, error) {
	h := &hearing{Case: c, Procedure: p}
	ruling, err := h.hear(ctx)
	ruling.DryRun, ruling.Evidence = p.DryRun, h.outcome.Evidence
	if ruling.Evidence == nil {
		ruling.Evidence = &evidence.Record{}
	}
	return ruling, err
}

func (h *hearing) hear(ctx context.Context) (Ruling, error) {
	if h.spared {
		return Ruling{Verdict: h.notAffected()}, nil
	}
	if h.Unconfigured != nil {
		h.outcome = h.Eval(ctx, nil)
		return h.unrecorded(ctx, standing{}), nil
	}
	d, failure := h.consult(ctx)
	if !h.recalled {
		if h.obstacle == nil && h.Evaluating != nil {
			if err := h.Evaluating(ctx); err != nil {
				return Ruling{}, err
			}
		}
		h.outcome = h.Eval(ctx, h.holdoutsBarred(d, failure))
	}
	if failure != nil {
		return h.withoutLedger(ctx, failure), nil
	}
	h.seen = h.observe(ctx, d.view, h.Observe, h.Service)
	if h.DryRun {
		return h.rehearse(ctx), nil
	}
	return h.record(ctx), nil
}

// consult reads the ledger, and takes the outcome from it if the exam has been sat.
func (h *hearing) consult(ctx context.Context) (dossier, error) {
	if h.Identity == nil && (!h.DryRun || !errors.Is(h.NoIdentity, keys.ErrNoIdentity)) {
		return dossier{}, h.NoIdentity
	}
	view, err := h.Sync(ctx)
	if err != nil {
		return dossier{}, err
	}
	d, err := h.dossier(ctx, view)
	if err != nil {
		return d, err
	}
	find := h.precedent
	if h.NeedEvidence {
		find = h.keptFailure
	}
	outcome, err := find(ctx, d)
	if outcome != nil && err == nil {
		h.outcome, h.recalled = *outcome, true
	}
	return d, err
}

var unaccounted = decide.Gap{
	Code: decide.HoldoutsUnavailable, Cause: "holdout results are given only once the attempt is in the ledger",
	Next: `let the gate write its ledger: it needs AGE_KEY, "contents: write" and a run that is not dry`,
}

func (h *hearing) holdoutsBarred(d dossier, ledgerFailure error) *decide.Gap {
	if ledgerFailure != nil || h.DryRun && h.Public {
		return &unaccounted
	}
	return h.attemptsSpent(d)
}

// withoutLedger gives the verdict when the ledger could not be read or written.
func (h *hearing) withoutLedger(ctx context.Context, failure error) Ruling {
	if h.DryRun && h.Identity == nil && len(h.Config.Ledger.Signers) == 0 && errors.Is(failure, ledger.ErrUntrusted) {
		ruling := h.unrecorded(ctx, standing{Authority: decide.Authority{Recorded: true}})
		ruling.Warnings = append(ruling.Warnings, "trust is taken to be NONE: without AGE_KEY, only a signer listed in [ledger.signers] can vouch for the ledger")
		return ruling
	}
	if address, _ := h.Repo.RemoteURL(ctx, Origin); h.DryRun && address == Origin && h.Config.Ledger.Remote == Origin {
		ruling := h.unrecorded(ctx, standing{Authority: decide.Authority{Recorded: true}})
		ruling.Warnings = append(ruling.Warnings, "trust is taken to be NONE: this repository has no origin, and so no ledger")
		return ruling
	}
	return h.unrecorded(ctx, standing{failure: failure})
}

// unrecorded gives a verdict that is not in the ledger, and so shows nothing new of the holdouts.
func (h *hearing) unrecorded(ctx context.Context, s standing) Ruling {
	r := h.outcome.Result
	if h.recalled {
		r = h.reissue(r)
	} else {
		r = r.Withhold(unaccounted)
	}
	if ctx.Err() != nil {
		s.failure = nil
		if interrupted := eval.GapFor(ctx, ctx.Err()); len(r.Gaps) == 0 || r.Gaps[0] != interrupted {
			r = r.WithGap(interrupted)
		}
	}
	return Ruling{Verdict: h.verdict(context.WithoutCancel(ctx), r, h.ageOf(h.outcome.Result), s)}
}

// rehearse decides on the ledger as it is now, and appends nothing.
func (h *hearing) rehearse(ctx context.Context) Ruling {
	view, err := h.Sync(ctx)
	if err != nil {
		return h.withoutLedger(ctx, err)
	}
	draft, err := h.draft(ctx, view)
	if err != nil {
		return h.withoutLedger(ctx, err)
	}
	return Ruling{Verdict: draft.verdict}
}

// record appends the decision, deciding again whenever another writer got in first.
func (h *hearing) record(ctx context.Context) Ruling {
	book, err := h.Ledger(ctx)
	if err != nil {
		return h.withoutLedger(ctx, err)
	}
	var latest draft
	view, err := book.Append(ctx, func(view *ledger.View) (_ ledger.Batch, err error) {
		latest, err = h.draft(ctx, view)
		return latest.batch, err
	})
	if errors.Is(err, ledger.ErrRefused) {
		latest.standing.Recorded = false
		ruling := h.unrecorded(ctx, latest.standing)
		ruling.Warnings = append(ruling.Warnings, fmt.Sprintf(
			`no trust is being earned: the push to %s was refused; the token needs "contents: write", and the branch's rules must let it push`, h.Config.Ledger.Branch))
		return ruling
	}
	if err != nil {
		return h.withoutLedger(ctx, err)
	}
	latest.verdict.Recorded = true
	return Ruling{Verdict: latest.verdict, View: view}
}
