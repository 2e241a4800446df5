package inbox

import (
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/record/history"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Need is what a pull request waits for.
type Need string

// What a person can be needed for.
const (
	Approval Need = "approval"
	Override Need = "override"
	// Verdict means that the ledger has no decision behind the status, or that there is no status. Somebody has to get the gate to run.
	Verdict Need = "verdict"
	// Merge means that the gate allows it and is to merge it, and something that it does not lift has kept it from that.
	Merge Need = "merge"
	// Unknown means that the status is red, and the ledger, which would say more, could not be read.
	Unknown Need = "unknown"
)

// What keeps a pull request out of the inbox.
const (
	nobody Need = ""
	// author means that the head has to change, so that no other service's verdict on it is worth reading either.
	author Need = "author"
)

// Words completes "It waits for".
func (n Need) Words() string {
	return map[Need]string{
		Approval: "an approval", Override: "an override", Verdict: "a run of the gate", Merge: "a merge", Unknown: "a person",
	}[n]
}

// facts is what is known of one pull request under one service.
type facts struct {
	pull ghclient.Standing
	// posted is zero if the head has no status of the service.
	posted ghclient.Status
	// entries are those about the pull request, unless the ledger is unread.
	entries []ledger.Entry
	unread  bool
	// onlyOverrides is true if no approval counts, by the config or under a freeze.
	onlyOverrides bool
	// gateMerges is true under auto_merge.
	gateMerges bool
	// stalled is true if the status is older than any eval could take.
	stalled bool
}

func (f facts) decision() *ledger.Decision {
	return history.LatestDecision(f.entries, f.pull.HeadSHA, f.pull.BaseBranch)
}

// need goes by the status, into which the gate has worked whose word counts: a reviewer's token may not ask that of GitHub.
func (f facts) need() (_ Need, why string) {
	d, says := f.decision(), status.Read(f.posted.Description)
	running := f.posted.State == ghclient.StatusPending || says.Kind == status.KindChecksDue
	switch {
	case f.pull.Draft, running && !f.stalled:
		return nobody, ""
	case f.changesRequested():
		return author, ""
	case running:
		return Verdict, "its eval should have ended by now"
	case f.posted.Context == "":
		return Verdict, "the gate has posted no status on its head"
	case f.posted.State == ghclient.StatusSuccess:
		return f.needDespiteGreen(says)
	case says.Blocks && says.SinceOverride:
		return Override, says.Words
	case says.Blocks, conflicts(d):
		return author, ""
	case f.unread:
		return Unknown, says.Words
	case d == nil, says.RunDue, says.Failed && d.Description != f.posted.Description:
		return Verdict, says.Words
	}
	return f.needFor(d), says.Words
}

// needDespiteGreen finds a green status that nothing accounts for: any writer can post one, and a dismissal shows only at the next run.
// It also finds an ALLOW that does not merge.
func (f facts) needDespiteGreen(says status.Said) (_ Need, why string) {
	overridden := slices.ContainsFunc(f.entries, func(e ledger.Entry) bool {
		return e.Override != nil && e.Override.Head == f.pull.HeadSHA && e.Override.To.Allows()
	})
	switch d := f.decision(); {
	case f.unread, overridden, d == nil && says.Kind == status.KindNotAffected:
	case d == nil:
		return Verdict, "the status is green, and the ledger has no verdict on its head"
	case d.Verdict != ledger.Allow && (f.needFor(d) != Approval || !f.reviewed(ghclient.ReviewApproved)):
		return f.needFor(d), "the status is green, and no approval or override accounts for that"
	case d.Verdict != ledger.Allow, !f.gateMerges:
	case f.pull.ReviewRequests > 0:
		return Merge, "it is allowed, and a review that was requested holds it back"
	case f.stalled:
		return Merge, "it is allowed, and has still not merged; the comment says why"
	}
	return nobody, ""
}

func (f facts) needFor(d *ledger.Decision) Need {
	if f.onlyOverrides || d.Verdict == ledger.Block || !status.ApprovalSuffices(d.Codes()) {
		return Override
	}
	return Approval
}

// changesRequested is false once a review has been asked for again, since the author may have answered without a push.
func (f facts) changesRequested() bool {
	return f.pull.ReviewRequests == 0 && f.reviewed(ghclient.ReviewChangesRequested)
}

func (f facts) reviewed(state ghclient.ReviewState) bool {
	return slices.ContainsFunc(status.LatestReviews(f.pull.Reviews), func(r ghclient.Review) bool {
		return r.State == state && r.CommitSHA == f.pull.HeadSHA
	})
}

func conflicts(d *ledger.Decision) bool {
	return d != nil && slices.Contains(d.Codes(), decide.MergeConflict)
}

// since returns when the wait began: at the first of the REVIEW verdicts in a row that no person has answered. A push
// does not end it, or a branch that is kept up to date would never reach the top.
func (f facts) since() (start time.Time) {
	var answered time.Time
	for _, r := range f.pull.Reviews {
		if r.CommitSHA != f.pull.HeadSHA {
			answered = r.SubmittedAt
		}
	}
	for _, e := range f.entries {
		switch d := e.Decision; {
		case d != nil && d.Verdict == ledger.Review && !conflicts(d):
			if start.IsZero() && !e.Time.Before(answered) {
				start = e.Time
			}
		case d != nil, e.Override != nil, e.Outcome != nil && e.Outcome.Event == ledger.Closed:
			start = time.Time{}
		}
	}
	switch {
	case !start.IsZero():
	case f.posted.Context != "":
		start = f.posted.CreatedAt
	case len(f.entries) > 0:
		start = f.pull.UpdatedAt // GitHub does not say when the head was pushed
	}
	return slices.MaxFunc([]time.Time{start, f.pull.ReadyAt}, time.Time.Compare).UTC().Truncate(time.Second)
}
