// Package report renders a verdict for everyone who reads one: the commit
// status, the comment, the ledger's report, the terminal and JSON. All of them
// come from one [Report], so they cannot disagree. Text that came from a pull
// request or its service stays inert in each.
package report

import (
	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// Report is all that is public about one service's decision on one change.
type Report struct {
	// Subject names the change for people, as in acme/api#42.
	Subject string
	// Title is the pull request's, and Context the name of its status. Neither is printed.
	Title, Context string
	Result         result.Result
	Decision       decide.Decision
	Mode           decide.Mode
	Trust          trust.Standing
	// NotAffected is true if the change touches none of the service's paths.
	// There is then no eval, and the verdict stands in no merge's way.
	NotAffected bool
	DryRun      bool
	// Local is true for the verdict on a working tree, whose ALLOW means only that nothing was found.
	Local bool
	// Recorded is true if the decision is on the ledger's remote.
	Recorded  bool
	ReportURL string
	Source    Source
	// KeyHolders are the names of those who can open the sealed report.
	KeyHolders []string
	// Reproduce is the shell that runs the same checks on a working tree, apart from the holdouts.
	Reproduce string
	// Resolution is how a person has ruled on the decision, if one has.
	Resolution string
	Merge      Merge
	Warnings   []string
}

// MergeAction is what the gate did about merging.
type MergeAction string

// The things that the gate can have done.
const (
	MergeNone     MergeAction = "none"
	MergeWaiting  MergeAction = "waiting"
	MergeEnqueued MergeAction = "enqueued"
	MergeMerged   MergeAction = "merged"
	MergeFailed   MergeAction = "failed"
)

// Merge is what was done about merging, or why nothing was.
type Merge struct {
	Action MergeAction `json:"action"`
	Reason string      `json:"reason"`
}

// Green reports whether the verdict by itself lets the change merge.
func (v Report) Green() bool { return v.NotAffected || v.Decision.Verdict == decide.Allow }

// Overrule takes back an ALLOW that something outside the decision has made void.
func (v *Report) Overrule(cause string) {
	if v.Decision.Verdict == decide.Allow {
		v.Decision = decide.Incomplete(cause)
	}
}

// nextSteps returns each reason's next step once, strictest first.
func (v Report) nextSteps() []string {
	var steps []string
	seen := map[string]bool{}
	for _, r := range v.Decision.Reasons {
		if !seen[r.Next] {
			seen[r.Next] = true
			steps = append(steps, r.Next)
		}
	}
	return steps
}

var worstFirst = []decide.Outcome{decide.Regressed, decide.NewlyFlaky, decide.Awaiting, decide.AlreadyFailing, decide.Flaky, decide.Skipped}

// notPassed returns the visible scenarios worth a reader's time, worst first.
func (v Report) notPassed() []result.Scenario {
	var listed []result.Scenario
	for _, outcome := range worstFirst {
		for _, s := range v.Result.Scenarios {
			if s.Outcome == outcome && (s.Outcome != decide.Awaiting || s.Owed) {
				listed = append(listed, s)
			}
		}
	}
	return listed
}

// Short abbreviates a commit id.
func Short(commit string) string { return commit[:min(len(commit), 7)] }
