package status

import (
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// The statuses that rest on no decision.
var (
	Evaluating   = Wanted{State: Pending, Description: report.StatusEvaluating}
	NotAffected  = Wanted{State: Allowed, Description: report.StatusNotAffected}
	DecideFailed = Wanted{State: Held, Description: report.StatusDecideFailed}
	Incomplete   = Wanted{State: Held, Description: describe(ledger.Review, "eval incomplete")}
	UsedUp       = Wanted{State: Held, Description: describe(ledger.Review, "this commit has had too many statuses; push a new one")}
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

func describe(verdict ledger.Verdict, words string) string {
	return "sigil: " + string(verdict) + " — " + words
}

// Commit returns the commit status that shows w, and the verdict behind it. No other code makes a status green.
func (w Wanted) Commit(context, link string) (ghclient.Status, decide.Verdict) {
	state, verdict := ghclient.StatusFailure, decide.Review
	switch w.State {
	case Allowed:
		state, verdict = ghclient.StatusSuccess, decide.Allow
	case Resolved:
		state = ghclient.StatusSuccess
	case Pending:
		state, verdict = ghclient.StatusPending, decide.Undecided
	case Blocked:
		verdict = decide.Block
	case Held, Expired, Unjudged:
	}
	return ghclient.Status{Context: context, State: state, Description: w.Description, TargetURL: link}, verdict
}

// Kind is what must be told apart among the statuses on GitHub, beyond their state.
type Kind int

// The kinds of status. KindOwn is any other that reads as the gate's.
const (
	KindForeign Kind = iota
	KindOwn
	KindNotAffected
	KindUsedUp
)

// KindOf is the only reader of a posted status's description.
func KindOf(description string) Kind {
	switch {
	case description == NotAffected.Description:
		return KindNotAffected
	case description == UsedUp.Description:
		return KindUsedUp
	case strings.HasPrefix(description, "sigil: "):
		return KindOwn
	}
	return KindForeign
}
