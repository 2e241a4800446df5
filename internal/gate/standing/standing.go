// Package standing works out where a pull request stands with one service, from
// the ledger, the pull request's present state and the time. [Of] is a pure
// function, so any run that sees the same facts posts the same status.
package standing

import (
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// State is where a head stands. A greater state is more lenient.
type State int

// The states. Resolved and Allowed are green; only Allowed lets the gate merge.
const (
	Blocked State = iota + 1
	Held
	// Expired would be green, but for the age of its eval.
	Expired
	Unjudged
	Resolved
	Allowed
)

// Facts is all that a standing depends on.
type Facts struct {
	Head, Base string
	BaseGated  bool
	// Retargeted is when the base was last changed, if ever.
	Retargeted time.Time
	Labels     []string
	// Reviews are those of approvers, oldest first.
	Reviews []ghclient.Review
	// Entries are the ledger's about this pull request and service.
	Entries []ledger.Entry
	// Freeze is the one in force, if any.
	Freeze           *ledger.Entry
	Trust            decide.Level
	Policy           decide.Policy
	ApprovalResolves bool
	Now              time.Time
}

// Standing is a state with its status text.
type Standing struct {
	State       State
	Description string
	// Decision is the latest on this head and base. It is nil if Unjudged.
	Decision *ledger.Decision
	// Resolution says which person made it green, if one did.
	Resolution string
	// Outdated is true if only the gate's own authority held it back, and no longer would.
	Outdated bool
}

// Green reports whether the status is a success.
func (s Standing) Green() bool { return s.State >= Resolved }

// Of returns the standing of one head on one base.
func Of(f Facts) Standing {
	decision, override := f.latest()
	if decision == nil {
		return Standing{State: Unjudged, Description: report.StatusEvaluating}
	}
	s := f.byTheGate(decision)
	var approvalsFrom time.Time
	if override != nil {
		by := "overridden by @" + override.Override.By
		switch override.Override.To {
		case ledger.RuleAllow, ledger.RuleIntended:
			// A freeze outranks what was ruled before it.
			if s.State != Allowed && (f.Freeze == nil || override.Seq > f.Freeze.Seq) {
				return s.resolved("approved by @" + override.Override.By)
			}
		case ledger.RuleReview:
			if approvalsFrom = override.Time; s.State != Blocked {
				s.State, s.Description = Held, "sigil: REVIEW — "+by
			}
		default:
			s.State, s.Description = Blocked, "sigil: BLOCK — "+by
		}
	}
	if s.State == Held && f.ApprovalResolves && resolvable(decision) {
		return f.withApproval(s, approvalsFrom)
	}
	return s
}

// latest returns the last decision and the last override that bind this head and base.
func (f Facts) latest() (decision *ledger.Decision, override *ledger.Entry) {
	for _, e := range f.Entries {
		if d := e.Decision; d != nil && d.Head == f.Head && d.Base == f.Base {
			decision = d
		}
		if o := e.Override; o != nil && o.Head == f.Head && o.Base == f.Base && o.To != ledger.RuleRerun {
			override = &e
		}
	}
	return decision, override
}

// byTheGate returns the standing that the decision alone gives today.
func (f Facts) byTheGate(d *ledger.Decision) Standing {
	s := Standing{State: Blocked, Description: d.Description, Decision: d}
	if d.Verdict == ledger.Review {
		s.State = Held
	}
	today := decide.Reconsider(decide.Facts{
		Policy: f.Policy, Eval: decide.Eval{Age: f.Now.Sub(d.EvaluatedAt)},
		Change:    decide.Change{Base: f.Base, BaseGated: f.BaseGated, Risk: decide.Risk(d.Risk), Tags: f.Labels},
		Authority: decide.Authority{Trust: f.Trust, Recorded: true, Frozen: f.Freeze != nil, AuditDraw: 1},
	})
	switch {
	case d.Verdict != ledger.Allow:
		audited := slices.ContainsFunc(d.Reasons, func(r ledger.Reason) bool { return r.Code == string(decide.AuditSample) })
		s.Outdated = d.Clean && !audited && (today.Verdict == decide.Allow || len(today.Reasons) == 1 && today.Has(decide.EvalExpired))
	case today.Verdict == decide.Allow:
		s.State = Allowed
	case today.Has(decide.EvalExpired):
		s.State, s.Description = Expired, report.StatusWithdrawn(today)
	default:
		s.State, s.Description = Held, report.StatusWithdrawn(today)
	}
	return s
}

// resolvable reports whether an approval is enough: the change was examined in full.
func resolvable(d *ledger.Decision) bool {
	return !slices.ContainsFunc(d.Reasons, func(r ledger.Reason) bool {
		code := decide.Code(r.Code)
		return code.MeansMissingEvidence() || code == decide.DecideFailed
	})
}

func (f Facts) withApproval(s Standing, from time.Time) Standing {
	approver, approved := f.approval(from)
	switch {
	case !approved:
	case f.Freeze != nil:
		s.Description = "sigil: REVIEW — frozen; an approval is not enough, it needs an override"
	case f.Now.Sub(s.Decision.EvaluatedAt) > f.Policy.MaxEvalAge:
		s.State, s.Description = Expired, "sigil: REVIEW — eval expired"
	default:
		return s.resolved("approved by @" + approver)
	}
	return s
}

// approval returns an approver of this head on this base, unless another asks for changes.
func (f Facts) approval(from time.Time) (string, bool) {
	if _, objected := Objector(f.Reviews); objected {
		return "", false
	}
	for _, r := range standingReviews(f.Reviews) {
		// GitHub's times are whole seconds, so a tie with a retargeting counts against the approval.
		if r.State == ghclient.ReviewApproved && r.CommitSHA == f.Head && r.SubmittedAt.After(f.Retargeted) && !r.SubmittedAt.Before(from.Truncate(time.Second)) {
			return r.Author.Login, true
		}
	}
	return "", false
}

func (s Standing) resolved(how string) Standing {
	verdict := s.Decision.Verdict
	if verdict == ledger.Allow {
		verdict = ledger.Review // it was withdrawn
	}
	s.State, s.Resolution, s.Description = Resolved, how, fmt.Sprintf("sigil: %s — %s", verdict, how)
	return s
}

// Objector returns somebody whose request for changes still stands, on any head.
func Objector(reviews []ghclient.Review) (string, bool) {
	for _, r := range standingReviews(reviews) {
		if r.State == ghclient.ReviewChangesRequested {
			return r.Author.Login, true
		}
	}
	return "", false
}

// standingReviews keeps each person's last review that took a side, or was dismissed.
func standingReviews(reviews []ghclient.Review) []ghclient.Review {
	var kept []ghclient.Review
	for _, r := range reviews {
		if r.State != ghclient.ReviewCommented {
			kept = append(slices.DeleteFunc(kept, func(earlier ghclient.Review) bool { return earlier.Author == r.Author }), r)
		}
	}
	return kept
}
