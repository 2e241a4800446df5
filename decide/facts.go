package decide

import (
	"cmp"
	"time"
)

// Facts is everything that a decision depends on. The zero value gives REVIEW.
type Facts struct {
	Policy    Policy
	Eval      Eval
	Change    Change
	Authority Authority
	// Rego is the answer of the team's own policy, if it has one.
	Rego RegoAnswer
	// Failure says why deciding could not be finished, if it could not, and AfterFailure what to do about it.
	Failure, AfterFailure string
}

// Policy is a service's thresholds.
type Policy struct {
	Mode               Mode
	MinSatisfaction    float64
	MinConfidence      float64
	MaxRegressionRate  float64
	MaxEvalAge         time.Duration
	MaxLedgerStaleness time.Duration
	AuditRate          float64
	// NeverAuto lists the tags that always need a person.
	NeverAuto []string
}

// Outcome is what the runs of one scenario on both sides add up to.
type Outcome string

// The outcomes of a scenario.
const (
	Passed         Outcome = "passed"
	Skipped        Outcome = "skipped"
	AlreadyFailing Outcome = "already_failing"
	Regressed      Outcome = "regression"
	NewlyFlaky     Outcome = "new_flake"
	Flaky          Outcome = "flaky"
	// Awaiting describes a feature that is not built, and Fulfilled one that the change builds.
	Awaiting  Outcome = "awaiting"
	Fulfilled Outcome = "fulfilled"
	// Replaced fails, as a scenario that is fulfilled says that it may.
	Replaced Outcome = "replaced"
)

// Counts reports whether a scenario with this outcome has any part in the totals.
func (o Outcome) Counts() bool { return o != Awaiting && o != Replaced }

// Priority is how much a scenario matters.
type Priority string

// The priorities. One regressed P0 blocks.
const (
	P0 Priority = "P0"
	P1 Priority = "P1"
	P2 Priority = "P2"
)

// Scenario is the result of one visible scenario.
type Scenario struct {
	ID       string
	Priority Priority
	Tags     []string
	Outcome  Outcome
	// Agrees is true if its runs on the pull request all passed or all failed, flakes that the baseline shares aside.
	Agrees bool
	// Intended is true if the pull request edits or deletes the scenario's file.
	Intended bool
	// Quarantined scenarios count for nothing.
	Quarantined bool
	// Digest stands for where and how it failed.
	Digest string
	// Feature is what it awaits or fulfils. Owed is true if it is still awaiting, although the change has begun that feature.
	Feature string
	Owed    bool
}

func (s Scenario) counts() bool { return !s.Quarantined && s.Outcome.Counts() }

// Holdout is the result of one hidden scenario. It has no name, so that no
// reason can leak one.
type Holdout struct {
	Outcome Outcome
	// Intended is true if the pull request edits or deletes the holdout's file.
	Intended bool
}

// Gap is evidence that is missing.
type Gap struct {
	// Code counts as EvalIncomplete unless [Code.IsGap].
	Code Code `json:"code"`
	// Cause says what happened, in text that the author may read.
	Cause string `json:"cause"`
	// Next replaces the code's usual next step, if set.
	Next string `json:"next,omitempty"`
}

// NextStep says what to do about the gap.
func (g Gap) NextStep() string { return cmp.Or(g.Next, g.Code.row().next) }

// Error makes a gap the error with which a check ends early.
func (g Gap) Error() string { return g.Cause }

// Eval is what the checks showed.
type Eval struct {
	Checks []Check
	// Scenarios and Holdouts are every outcome of those two checks, passes included.
	Scenarios []Scenario
	Holdouts  []Holdout
	// Coverage is nil unless it was measured. What it holds against the change is among the findings.
	Coverage *Coverage
	Gaps     []Gap
	// Refused holds the paths of the added scenarios that were not admitted. Each is among the governance paths too.
	Refused []string
	// Age is the time since the eval ended.
	Age time.Duration
}

// Change describes the pull request.
type Change struct {
	Base string
	// BaseGated is true if ALLOW is possible on Base.
	BaseGated bool
	// GovernancePaths are the changed paths that control the gate.
	GovernancePaths []string
	// OnlyGovernance is true if it changes no other path.
	OnlyGovernance bool
	EditsConfig    bool
	// Risk is the highest class among the changed paths.
	Risk Risk
	// Tags are the pull request's labels and the tags of its changed paths.
	Tags []string
	// UntrustedAuthor says why its author may not get ALLOW, if they may not.
	UntrustedAuthor string
}

// Authority is what the gate itself may do.
type Authority struct {
	Trust Level
	// Recorded is true if this decision is on the ledger's remote.
	Recorded bool
	// SyncAge is the time since the ledger was last read from its remote.
	SyncAge time.Duration
	// Behind says why outcomes may be missing from the ledger, if they may.
	Behind string
	Frozen bool
	// FreezeReason is what the person who froze the service wrote.
	FreezeReason string
	// AuditDraw is the pull request's keyed hash, scaled to [0, 1).
	AuditDraw float64
}

// RegoAnswer is a policy's answer. Undecided and Allow change nothing.
type RegoAnswer struct {
	Verdict Verdict
	Message string
}
