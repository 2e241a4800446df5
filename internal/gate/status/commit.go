package status

import (
	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// The statuses that rest on no decision.
var (
	Evaluating   = Wanted{State: Pending, Description: report.StatusEvaluating}
	NotAffected  = Wanted{State: Allowed, Description: report.StatusNotAffected}
	DecideFailed = Wanted{State: Held, Description: report.StatusDecideFailed}
	Incomplete   = Wanted{State: Held, Description: describe(decide.Review, "eval incomplete")}
	UsedUp       = Wanted{State: Held, Description: describe(decide.Review, "this commit has had too many statuses; push a new one")}
)

// GivenUp is [Incomplete] with its cause.
func GivenUp(why string) Wanted {
	return Wanted{State: Held, Description: Incomplete.Description + "; " + why}
}

// OfUnrecorded returns the status of a verdict that is not on the ledger's remote. It is green only if it needed no decision.
func OfUnrecorded(v report.Report) Wanted {
	if v.NotAffected {
		return NotAffected
	}
	return red(v.Decision.Verdict, v.Description())
}

func red(verdict decide.Verdict, description string) Wanted {
	if verdict == decide.Block {
		return Wanted{State: Blocked, Description: description}
	}
	return Wanted{State: Held, Description: description}
}

func describe(verdict decide.Verdict, words string) string {
	return "sigil: " + verdict.String() + " — " + words
}

// Commit returns the commit status that shows w, and the verdict behind it. No other code makes a status green.
func (w Wanted) Commit(context, link string) (ghclient.Status, decide.Verdict) {
	posted := ghclient.Status{Context: context, State: ghclient.StatusFailure, Description: w.Description, TargetURL: link}
	if w.Green() {
		posted.State = ghclient.StatusSuccess
	}
	switch w.State {
	case Pending:
		posted.State = ghclient.StatusPending
		return posted, decide.Undecided
	case Allowed:
		return posted, decide.Allow
	case Blocked:
		return posted, decide.Block
	default:
		return posted, decide.Review
	}
}
