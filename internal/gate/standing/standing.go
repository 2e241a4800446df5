// Package standing works out where a pull request stands with one service: what
// the gate decides today, and what people have made of that. [Of] is a pure
// function, so any run that sees the same facts posts the same status. It holds
// no rule about the change itself; those are all in decide.
package standing

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/judge"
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
	// Decision is nil if the head has not been judged on this base.
	Decision *judge.Redecision
	// Reviews are those of approvers, oldest first.
	Reviews []ghclient.Review
	// Contributors pushed the head or asked for the change, so their approval does not count.
	Contributors []string
	// Retargeted and ForcePushed are when the base and the branch's history last changed, if ever.
	Retargeted, ForcePushed time.Time
	// Freeze is the one in force, if any.
	Freeze           *ledger.Entry
	ApprovalResolves bool
}

// Standing is a state with its status text.
type Standing struct {
	State       State
	Description string
	// Decision is nil if Unjudged.
	Decision *judge.Redecision
	// Resolution says which person made it green, if one did.
	Resolution string
	// Outdated is true if a new decision is due, because the recorded one no longer says what is so.
	Outdated bool
}

// Green reports whether the status is a success.
func (s Standing) Green() bool { return s.State >= Resolved }

// Of returns the standing of one head on one base.
func Of(f Facts) Standing {
	d := f.Decision
	if d == nil {
		return Standing{State: Unjudged, Description: report.StatusEvaluating}
	}
	s := byTheGate(d)
	var approvalsFrom time.Time
	if d.Override != nil {
		by := d.Override.Override.By
		switch to := d.Override.Override.To; {
		case to == ledger.RuleReview:
			if approvalsFrom = d.Override.Time; s.State != Blocked {
				s.State, s.Description = Held, "sigil: REVIEW — overridden by @"+by
			}
		case !to.Allows():
			s.State, s.Description = Blocked, "sigil: BLOCK — overridden by @"+by
		case s.State == Allowed, f.Freeze != nil && f.Freeze.Seq > d.Override.Seq:
			// A freeze outranks what was ruled before it.
		case d.Covered:
			return s.resolved("approved by @" + by)
		default:
			// To accept the new findings, a person needs the id of an eval that has them.
			s.Outdated = s.Outdated || len(d.Added) > 0
			s.Description += "; new since the override"
		}
	}
	if s.State == Held && f.ApprovalResolves && resolvable(d) {
		return f.withApproval(s, approvalsFrom)
	}
	return s
}

// byTheGate is the stricter of the recorded decision and today's: only what is in the ledger is ever green.
func byTheGate(d *judge.Redecision) Standing {
	today := d.Today.Decision
	onlyExpired := len(today.Reasons) == 1 && today.Has(decide.EvalExpired)
	s := Standing{State: Held, Description: d.Recorded.Description, Decision: d}
	switch {
	case d.Recorded.Verdict == ledger.Block || today.Verdict == decide.Block:
		s.State = Blocked
	case d.Recorded.Verdict == ledger.Allow && today.Verdict == decide.Allow:
		s.State = Allowed
	case d.Recorded.Verdict == ledger.Allow && onlyExpired:
		s.State = Expired
	}
	if s.State != Allowed && d.Recorded.Verdict == ledger.Allow {
		s.Description = report.StatusWithdrawn(today)
	}
	// Expiry hides a mode's cap, which a new eval would only bring back.
	stillCapped := onlyExpired && d.Recorded.Clean && d.Today.Mode != decide.ModeAuto
	s.Outdated = len(d.Lifted) > 0 && !stillCapped || slices.ContainsFunc(d.Added, needsReport)
	return s
}

// needsReport reports whether a status's few words leave a reader asking why.
func needsReport(code decide.Code) bool {
	return code == decide.DecideFailed || code.IsFinding() && code != decide.NeverAuto && code != decide.EvalExpired
}

// resolvable reports whether an approval is enough: the change was examined in full. Age is looked at apart.
func resolvable(d *judge.Redecision) bool {
	codes := slices.Clone(d.Added)
	for _, reason := range d.Recorded.Reasons {
		codes = append(codes, decide.Code(reason.Code))
	}
	return !slices.ContainsFunc(codes, func(code decide.Code) bool {
		return code == decide.DecideFailed || code.MeansMissingEvidence() && code != decide.EvalExpired
	})
}

func (f Facts) withApproval(s Standing, from time.Time) Standing {
	approvers := f.approvers(from)
	if shown := s.Decision.FindingsShown; len(approvers) > 0 && shown.After(from) {
		early := approvers[0]
		if approvers = f.approvers(shown); len(approvers) == 0 {
			s.Description = fmt.Sprintf("sigil: REVIEW — @%s approved before these findings were reported, so it needs a new approval", early)
		}
	}
	other := slices.IndexFunc(approvers, func(login string) bool {
		return !slices.ContainsFunc(f.Contributors, func(own string) bool { return strings.EqualFold(own, login) })
	})
	switch {
	case len(approvers) == 0:
	case other < 0:
		s.Description = fmt.Sprintf("sigil: REVIEW — @%s pushed or asked for this change, so another person must approve it", approvers[0])
	case f.Freeze != nil:
		s.Description = "sigil: REVIEW — frozen; an approval is not enough, it needs an override"
	case s.Decision.Today.Decision.Has(decide.EvalExpired):
		s.State, s.Description = Expired, "sigil: REVIEW — eval expired"
	default:
		return s.resolved("approved by @" + approvers[other])
	}
	return s
}

// approvers returns those who approved this head on this base, unless another asks for changes.
func (f Facts) approvers(from time.Time) (logins []string) {
	if _, objected := Objector(f.Reviews); objected {
		return nil
	}
	for _, r := range LatestReviews(f.Reviews) {
		// A force-push can make an older review name the new head. GitHub's times are
		// whole seconds, so a tie with that, or with a retargeting, counts against the approval.
		current := r.CommitSHA == f.Decision.Recorded.Head && r.SubmittedAt.After(f.ForcePushed) && r.SubmittedAt.After(f.Retargeted)
		if r.State == ghclient.ReviewApproved && current && !r.SubmittedAt.Before(from.Truncate(time.Second)) {
			logins = append(logins, r.Author.Login)
		}
	}
	return logins
}

func (s Standing) resolved(how string) Standing {
	verdict := s.Decision.Recorded.Verdict
	if verdict == ledger.Allow {
		verdict = ledger.Review // it was withdrawn
	}
	s.State, s.Resolution, s.Description = Resolved, how, fmt.Sprintf("sigil: %s — %s", verdict, how)
	return s
}

// Objector returns somebody whose request for changes still stands, on any head.
func Objector(reviews []ghclient.Review) (string, bool) {
	for _, r := range LatestReviews(reviews) {
		if r.State == ghclient.ReviewChangesRequested {
			return r.Author.Login, true
		}
	}
	return "", false
}

// LatestReviews keeps each reviewer's last review that took a side, or was dismissed.
func LatestReviews(reviews []ghclient.Review) []ghclient.Review {
	var kept []ghclient.Review
	for _, r := range reviews {
		if r.State != ghclient.ReviewCommented {
			kept = append(slices.DeleteFunc(kept, func(earlier ghclient.Review) bool { return earlier.Author == r.Author }), r)
		}
	}
	return kept
}
