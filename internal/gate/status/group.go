package status

import (
	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// Group is all that a merge group's status depends on.
type Group struct {
	Report report.Report
	Policy decide.Policy
	// Fault is a reason for red that the decision may not show, such as a member that is no longer green.
	Fault   error
	Members Members
}

// Members is what makes a group's members green.
type Members struct {
	Accepted decide.Accepted
	// Resolution is that of the last member that a person made green, if any.
	Resolution string
	AnyAllowed bool
}

// OfGroup returns a merge group's status: green if the gate allows it, or people have accepted all that its eval found.
func OfGroup(g Group) Wanted {
	v, decision := g.Report, g.Report.Decision
	switch {
	case v.NotAffected || !v.Recorded:
		return OfUnrecorded(v)
	case g.Fault != nil:
		return red(decision.Verdict, describe(decide.Review, g.Fault.Error()))
	case v.Green():
		return Wanted{State: Allowed, Description: v.Description()}
	case g.Members.Resolution == "" || decision.Has(decide.DecideFailed):
	case g.Members.AnyAllowed && decision.Has(decide.LedgerStale):
		// An ALLOW rests on trust, which a stale ledger cannot show.
	case g.Members.Accepted.Covers(v.Result.Facts(0), g.Policy):
		return Wanted{State: Resolved, Resolution: g.Members.Resolution, Description: describe(decision.Verdict, g.Members.Resolution)}
	}
	return red(decision.Verdict, v.Description())
}
