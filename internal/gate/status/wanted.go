// Package status works out which commit status is wanted: for a pull request, from what the
// gate decides today and what people have made of that ([Of]), and for a merge group ([OfGroup]).
// Its functions are pure, so any run that sees the same facts posts the same status. It holds
// no rule about the change itself; those are all in decide.
package status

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
	Pending
	Resolved
	Allowed
)

// Facts is all that a pull request's status depends on.
type Facts struct {
	Number int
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

// Wanted is what a status should say.
type Wanted struct {
	State       State
	Description string
	// Decision is set by [Of], unless the state is Unjudged.
	Decision *judge.Redecision
	// Resolution says which person made it green, if one did.
	Resolution string
	// DecisionDue is true if a new decision is due, because the recorded one no longer says what is so.
	DecisionDue bool
}

// Green reports whether the status is a success.
func (w Wanted) Green() bool { return w.State >= Resolved }

// Of returns the status of one head on one base.
func Of(f Facts) Wanted {
	d := f.Decision
	if d == nil {
		// A pull request is judged before it posts, so only others on the same commit show these words.
		words := fmt.Sprint("#", f.Number, unjudgedWords)
		return Wanted{State: Unjudged, Description: describe(decide.Review, words)}
	}
	w := byTheGate(d)
	var approvalsFrom time.Time
	if d.Override != nil {
		by := d.Override.Override.By
		switch to := d.Override.Override.To; {
		case to == ledger.RuleReview:
			approvalsFrom = d.Override.Time
			if w.State != Blocked {
				w.State, w.Description = Held, describe(decide.Review, "overridden by @"+by)
			}
		case !to.Allows():
			w.State, w.Description = Blocked, describe(decide.Block, "overridden by @"+by)
		case w.State == Allowed, f.Freeze != nil && f.Freeze.Seq > d.Override.Seq:
			// A freeze outranks what was ruled before it.
		case d.ChecksDue:
			// It is not pending, which would tell other runs that one is at work already.
			w.Description, w.DecisionDue = describe(decide.Block, "overridden by @"+by+checksDueWords), true
		case d.Covered:
			return w.approvedBy(by)
		default:
			// To accept the new findings, a person needs the id of an eval that has them.
			w.DecisionDue = w.DecisionDue || len(d.Added) > 0
			w.Description = report.WithSuffix(w.Description, sinceOverrideWords)
		}
	}
	if w.State == Held && f.ApprovalResolves && resolvable(d) {
		return f.withApproval(w, approvalsFrom)
	}
	return w
}

// byTheGate is the stricter of the recorded decision and today's: only what is in the ledger is ever green.
func byTheGate(d *judge.Redecision) Wanted {
	today := d.Today.Decision
	onlyExpired := len(today.Reasons) == 1 && today.Has(decide.EvalExpired)
	w := Wanted{State: Held, Description: d.Recorded.Description, Decision: d}
	switch {
	case d.Recorded.Verdict == ledger.Block || today.Verdict == decide.Block:
		w.State = Blocked
	case d.Recorded.Verdict == ledger.Allow && today.Verdict == decide.Allow:
		w.State = Allowed
	case d.Recorded.Verdict == ledger.Allow && onlyExpired:
		w.State = Expired
	}
	if w.State != Allowed && d.Recorded.Verdict == ledger.Allow {
		w.Description = report.StatusWithdrawn(today)
	}
	// Outside auto mode, an expired eval of a clean change is not worth a new one: the status would stay red.
	stillCapped := onlyExpired && d.Recorded.Clean && d.Today.Mode != decide.ModeAuto
	w.DecisionDue = len(d.Lifted) > 0 && !stillCapped || slices.ContainsFunc(d.Added, needsReport)
	return w
}

// needsReport reports whether a status's few words leave a reader asking why.
func needsReport(code decide.Code) bool {
	return code == decide.DecideFailed || code.IsFinding() && code != decide.NeverAuto && code != decide.EvalExpired
}

// resolvable reports whether an approval is enough: the change was examined in full. Age is looked at apart.
func resolvable(d *judge.Redecision) bool {
	return ApprovalSuffices(slices.Concat(d.Added, d.Recorded.Codes()))
}

// ApprovalSuffices reports whether a REVIEW with these reasons can do without an override.
func ApprovalSuffices(codes []decide.Code) bool {
	return !slices.ContainsFunc(codes, decide.Code.NeedsOverride)
}

func (f Facts) withApproval(w Wanted, from time.Time) Wanted {
	approvers := f.approvers(from)
	if shown := w.Decision.FindingsShown; len(approvers) > 0 && shown.After(from) {
		early := approvers[0]
		if approvers = f.approvers(shown); len(approvers) == 0 {
			w.Description = describe(decide.Review, "@"+early+" approved before these findings were reported, so it needs a new approval")
		}
	}
	other := slices.IndexFunc(approvers, func(login string) bool {
		return !slices.ContainsFunc(f.Contributors, func(own string) bool { return strings.EqualFold(own, login) })
	})
	switch {
	case len(approvers) == 0:
	case other < 0:
		w.Description = describe(decide.Review, "@"+approvers[0]+" pushed or asked for this change, so another person must approve it")
	case f.Freeze != nil:
		w.Description = describe(decide.Review, "frozen; an approval is not enough, it needs an override")
	case w.Decision.Today.Decision.Has(decide.EvalExpired):
		w.State, w.Description = Expired, describe(decide.Review, decide.EvalExpired.Words())
	default:
		return w.approvedBy(approvers[other])
	}
	return w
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

func (w Wanted) approvedBy(login string) Wanted {
	verdict := decide.Review // a recorded ALLOW needs an approval only once it has been withdrawn
	if w.Decision.Recorded.Verdict == ledger.Block {
		verdict = decide.Block
	}
	w.State, w.Resolution = Resolved, "approved by @"+login
	w.Description = describe(verdict, w.Resolution)
	return w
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
