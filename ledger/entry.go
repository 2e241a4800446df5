package ledger

import (
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
)

// FormatVersion is the newest entry format that this package reads, and the one it writes.
const FormatVersion = 1

// Kind says what an entry records.
type Kind string

// The kinds of entry, each with the field of [Entry] that it fills.
const (
	KindEvalComplete      Kind = "eval.complete"      // Eval
	KindEvalDecision      Kind = "eval.decision"      // Decision
	KindPROutcome         Kind = "pr.outcome"         // Outcome
	KindScanComplete      Kind = "scan.complete"      // Scan
	KindOverrideHuman     Kind = "override.human"     // Override
	KindIncidentOpened    Kind = "incident.opened"    // Incident
	KindIncidentDismissed Kind = "incident.dismissed" // Incident
	KindFreezeSet         Kind = "freeze.set"         // Freeze
	KindFreezeCleared     Kind = "freeze.cleared"     // Freeze
	KindTrustTransition   Kind = "trust.transition"   // Transition
)

// Kinds lists every kind of entry.
func Kinds() []Kind {
	return []Kind{
		KindEvalComplete, KindEvalDecision, KindPROutcome, KindScanComplete, KindOverrideHuman,
		KindIncidentOpened, KindIncidentDismissed, KindFreezeSet, KindFreezeCleared, KindTrustTransition,
	}
}

// Entry is one line of the ledger. Anyone who can read the repository can read it.
type Entry struct {
	// Version, Seq and Time are set on appending. Seq orders a service's entries.
	Version int       `json:"v"`
	Seq     int64     `json:"seq"`
	Time    time.Time `json:"time"`

	Kind    Kind   `json:"kind"`
	Service string `json:"service"`
	// PR is the pull request that the entry is about, or 0.
	PR int `json:"pr,omitempty"`

	Eval       *Eval       `json:"eval,omitempty"`
	Decision   *Decision   `json:"decision,omitempty"`
	Outcome    *Outcome    `json:"outcome,omitempty"`
	Scan       *Scan       `json:"scan,omitempty"`
	Override   *Override   `json:"override,omitempty"`
	Incident   *Incident   `json:"incident,omitempty"`
	Freeze     *Freeze     `json:"freeze,omitempty"`
	Transition *Transition `json:"transition,omitempty"`
}

// Verdict is a stored decision.
type Verdict string

// The stored decisions.
const (
	Allow  Verdict = "ALLOW"
	Review Verdict = "REVIEW"
	Block  Verdict = "BLOCK"
)

// Level is a stored trust level: NONE, LOW, MEDIUM or HIGH.
type Level string

// Eval records that scenarios were run. Its results are in the eval's [Report].
type Eval struct {
	// ID starts with the eval's UTC day, as in 20261225-3f9c2ab41d07.
	ID string `json:"id"`
	// Exam is a hash, in hex, of all that the results depend on: the judged tree,
	// the baseline's tree, the scenarios and the settings they ran under.
	Exam   string `json:"exam"`
	Author string `json:"author,omitempty"`
	// Failed is true if a scenario or holdout regressed or became flaky. Such an
	// exam keeps its result.
	Failed bool `json:"failed,omitempty"`
	// SpentAttempt is true if the author learned that a holdout failed.
	SpentAttempt bool `json:"spent_attempt,omitempty"`
	// Complete is false if evidence was missing.
	Complete bool `json:"complete"`
	// Transient is true if a failure that may pass, such as git's or the baseline's, ended the eval.
	Transient bool `json:"transient,omitempty"`
}

// Decision records a verdict on one head commit for one base branch. With a PR of
// 0 it is about a merge group, or about a merge that has Landed.
type Decision struct {
	EvalID string `json:"eval_id"`
	Head   string `json:"head"`
	Base   string `json:"base"`
	// Control is the commit that the config and scenarios were read from.
	Control string   `json:"control"`
	Author  string   `json:"author,omitempty"`
	Verdict Verdict  `json:"verdict"`
	Reasons []Reason `json:"reasons,omitempty"`
	// Baseline is the commit that the change was compared with, at EvaluatedAt.
	Baseline    string    `json:"baseline,omitempty"`
	EvaluatedAt time.Time `json:"evaluated_at,omitzero"`
	// Tree is the tree that was judged.
	Tree string `json:"tree,omitempty"`
	// Description is the text of the commit status.
	Description string `json:"description"`
	// Clean is true if deciding was finished and there were no findings.
	Clean bool `json:"clean"`
	// Mode is unset, shadow, advisory or auto.
	Mode  string `json:"mode"`
	Trust Level  `json:"trust"`
	// Risk is the highest class among the changed paths, 0 to 3.
	Risk int `json:"risk"`
	// Members are the pull requests of a merge group.
	Members []int `json:"members,omitempty"`
	// Landed is true if Head is the commit that merging its one member put on Base.
	Landed bool `json:"landed,omitempty"`
}

// Codes lists the codes of its reasons.
func (d *Decision) Codes() (codes []decide.Code) {
	for _, r := range d.Reasons {
		codes = append(codes, decide.Code(r.Code))
	}
	return codes
}

// Reason is one ground for a stored decision.
type Reason struct {
	Code    string  `json:"code"`
	Verdict Verdict `json:"verdict"`
	// Digest tells apart the findings of one code that the eval's result does not
	// list, such as two messages of the team's policy.
	Digest string `json:"digest,omitempty"`
}

// Event is something that happened to a pull request.
type Event string

// The events that trust is computed from.
const (
	Merged           Event = "merged"
	Closed           Event = "closed"
	ChangesRequested Event = "changes_requested"
	Reverted         Event = "reverted"
)

// Outcome records what people did with a pull request.
type Outcome struct {
	Event Event `json:"event"`
	// At is when it happened, which may be long before it was recorded.
	At time.Time `json:"at"`
	By string    `json:"by,omitempty"`
	// Head is the final head or, for ChangesRequested, the head that was reviewed.
	Head string `json:"head,omitempty"`
	Base string `json:"base,omitempty"`
	// Commit is the commit that a merge put on the base branch, or the one that reverted it.
	Commit string `json:"commit,omitempty"`
	// Landed lists the other commits that a merge put on the base branch.
	Landed []string `json:"landed,omitempty"`
	// Bypassed is true if it was merged while the gate's status was not green.
	Bypassed bool `json:"bypassed,omitempty"`
	// Empty is true if the merge put no change of its own on the base branch.
	Empty bool `json:"empty,omitempty"`
	// Unjudged is true if Commit's tree is not one that was judged.
	Unjudged bool `json:"unjudged,omitempty"`
}

// Scan records how far outcomes and reverts have been collected.
type Scan struct {
	// Through is the time up to which every outcome and revert is in the ledger.
	Through time.Time `json:"through"`
	// Tips maps each gated branch to the last commit searched for reverts.
	Tips map[string]string `json:"tips"`
}

// Ruling is what a person's override asks for.
type Ruling string

// The rulings. RuleIntended allows, and says that the gate was right to object.
// RuleRerun lifts a kept failure.
const (
	RuleAllow    Ruling = "allow"
	RuleIntended Ruling = "intended"
	RuleReview   Ruling = "review"
	RuleBlock    Ruling = "block"
	RuleRerun    Ruling = "rerun"
)

// Allows reports whether the ruling turns a status green.
func (r Ruling) Allows() bool { return r == RuleAllow || r == RuleIntended }

// Override records a person's ruling on one head commit for one base branch.
type Override struct {
	EvalID string `json:"eval_id"`
	// Exam is that of the eval. RuleRerun needs it.
	Exam   string `json:"exam,omitempty"`
	Head   string `json:"head"`
	Base   string `json:"base"`
	To     Ruling `json:"to"`
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
	// CommentID is the comment that held the command, if one did.
	CommentID int64 `json:"comment_id,omitempty"`
}

// Incident records that an incident was declared or dismissed. The entry's PR, if
// any, is the pull request that it names.
type Incident struct {
	ID     string `json:"id"`
	By     string `json:"by"`
	Reason string `json:"reason"`
	// Cap is the highest level while a declared incident holds.
	Cap Level `json:"cap,omitempty"`
}

// Freeze records that a service's autonomy was suspended or restored.
type Freeze struct {
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
}

// Transition records a change of trust level. It is history: no level is computed from it.
type Transition struct {
	From Level `json:"from"`
	To   Level `json:"to"`
}

// Report holds the files that sit beside an eval's entries. Each is written once.
type Report struct {
	Service string
	EvalID  string
	// Markdown is the public report that the status links to.
	Markdown []byte
	// Result is the public result as JSON.
	Result []byte
	// Sealed is the full report, encrypted with age. It may be empty.
	Sealed []byte
}

// Batch is what one commit appends.
type Batch struct {
	Entries []Entry
	Reports []Report
}
