// Package result holds what an eval may tell anyone, the author included. No
// type here has room for a holdout's name or content.
package result

import (
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
)

// MaxListed bounds each of a result's lists of lines and files.
const MaxListed = 200

// Result is the public outcome of one eval.
type Result struct {
	ID      string `json:"id"`
	Service string `json:"service"`
	// ReusedFrom is the eval whose runs these results come from, if not this one.
	ReusedFrom string     `json:"reused_from,omitempty"`
	FinishedAt time.Time  `json:"finished_at"`
	Provenance Provenance `json:"provenance"`
	// Checks is empty, but never nil, if the eval could not begin. The fields below it are their detail.
	Checks    []decide.Check `json:"checks"`
	Scenarios []Scenario     `json:"scenarios,omitempty"`
	Holdouts  Holdouts       `json:"holdouts"`
	Diff      ResponseDiff   `json:"changes,omitzero"`
	// Exploration is nil unless it ran.
	Exploration *Exploration `json:"exploration,omitempty"`
	// Tests lists those of the team's own that failed at least once.
	Tests []Test `json:"tests,omitempty"`
	// Coverage is nil unless it was measured.
	Coverage *Coverage `json:"coverage,omitempty"`
	// Measured has the lines behind Coverage, for as many files as fit. A result from before it was stored has none.
	Measured []MeasuredFile `json:"measured,omitempty"`
	// Mutation is nil unless there was something to put a fault into.
	Mutation *Mutation `json:"mutation,omitempty"`
	Preview  *Preview  `json:"preview,omitempty"`
	// Guarded is set anew for each decision.
	Guarded Guarded `json:"guarded,omitzero"`
	// FulfilledOn is the tip of the base branch, if the change fulfils a scenario. That holds only while the branch lacks the feature.
	FulfilledOn string `json:"fulfilled_on,omitempty"`
	// Added lists the visible scenarios that the change adds, if the policy can admit them.
	Added []AddedScenario `json:"added_scenarios,omitempty"`
	// Gaps is the evidence that is missing. A complete eval has none.
	Gaps []decide.Gap `json:"gaps,omitempty"`
	// Output is the end of what a failing side printed before any holdout ran.
	Output   string   `json:"output,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Provenance is what an eval was run on.
type Provenance struct {
	Head     string `json:"head_commit"`
	HeadTree string `json:"head_tree"`
	// Subject is "head" or "merge"; SubjectTree is the tree that was built.
	Subject      string `json:"subject"`
	SubjectTree  string `json:"subject_tree"`
	Baseline     string `json:"baseline_commit"`
	BaselineTree string `json:"baseline_tree"`
	Control      string `json:"control_commit"`
	ScenarioSet  string `json:"scenario_set_hash"`
	Seed         string `json:"seed"`
	Evaluator    string `json:"evaluator_version"`
	FromFork     bool   `json:"from_fork,omitempty"`
}

// Scenario is the result of one visible scenario.
type Scenario struct {
	ID       string          `json:"id"`
	Outcome  decide.Outcome  `json:"outcome"`
	Title    string          `json:"title,omitempty"`
	Priority decide.Priority `json:"priority,omitempty"`
	Tags     []string        `json:"tags,omitempty"`
	PR       Runs            `json:"pr_runs,omitzero"`
	Baseline Runs            `json:"baseline_runs,omitzero"`
	// Failure is the text of its first failure on the pull request, at File and Line.
	Failure      string `json:"failure,omitempty"`
	FailureClass string `json:"failure_class,omitempty"`
	File         string `json:"file,omitempty"`
	Line         int    `json:"line,omitempty"`
	Hint         string `json:"hint,omitempty"`
	// Intended is true if the pull request edits or deletes the scenario's file.
	Intended    bool `json:"intended,omitempty"`
	Quarantined bool `json:"quarantined,omitempty"`
	// Feature is set if it is awaiting or fulfilled. Owed is true if it is still awaiting, although the change has begun that feature.
	Feature string `json:"feature,omitempty"`
	Owed    bool   `json:"owed,omitempty"`
	// ReplacedBy is the visible scenario that lets a replaced one fail.
	ReplacedBy string `json:"replaced_by,omitempty"`
}

// Runs counts a scenario's runs on one side.
type Runs struct {
	Total  int `json:"total"`
	Failed int `json:"failed"`
}

// Complete reports whether no evidence is missing.
func (r Result) Complete() bool { return len(r.Gaps) == 0 }

// Failing reports whether a check found a failure, which no second run of the same inputs undoes.
func (r Result) Failing() bool {
	return r.Holdouts.Failed() > 0 || slices.ContainsFunc(r.Checks, decide.Check.Failing)
}

// Status sums up an eval by itself, before any decision.
type Status string

// The statuses of an eval.
const (
	Pass       Status = "pass"
	Fail       Status = "fail"
	Incomplete Status = "incomplete"
)

// Status returns whether the eval is complete and passing. One in which no
// test or scenario counted has shown nothing, and is incomplete.
func (r Result) Status() Status {
	switch t := r.Tally(); {
	case r.Complete() && (t.Failed > 0 || r.Failing()):
		return Fail
	case !r.Complete() || !r.Facts(0).HasEvidence():
		return Incomplete
	}
	return Pass
}

// WithGap returns r with one more piece of evidence missing.
func (r Result) WithGap(gap decide.Gap) Result {
	r.Gaps = append(slices.Clone(r.Gaps), gap)
	return r
}

// Facts returns the result as decide reads it, at the given age.
func (r Result) Facts(age time.Duration) decide.Eval {
	facts := decide.Eval{Checks: r.Checks, Holdouts: r.Holdouts.facts(), Coverage: r.Coverage, Gaps: r.Gaps, Age: age}
	for _, s := range r.Scenarios {
		facts.Scenarios = append(facts.Scenarios, s.facts())
	}
	for _, s := range r.Added {
		if !s.Admitted {
			facts.Refused = append(facts.Refused, s.File)
		}
	}
	return facts
}

// BuiltFeatures returns the names of the features whose visible scenarios the change all fulfils.
func (r Result) BuiltFeatures() (names []string) {
	for _, f := range r.Facts(0).Features() {
		if f.Built() {
			names = append(names, f.Name)
		}
	}
	return names
}

// Tally counts the scenarios and holdouts.
func (r Result) Tally() decide.Tally { return r.Facts(0).Tally() }

// Preview is how a change's own config and scenarios fare. It is for the reviewer, and counts for nothing.
type Preview struct {
	// Config is "valid" or what is wrong with it, if the change edits the config.
	Config    string      `json:"config,omitempty"`
	Scenarios []Previewed `json:"scenarios,omitempty"`
	// Problem says why not all the new and edited scenarios ran, if they did not.
	Problem string `json:"problem,omitempty"`
}

// Previewed is one run of a new or edited scenario, on the change.
type Previewed struct {
	ID      string `json:"id"`
	Passed  bool   `json:"passed"`
	Failure string `json:"failure,omitempty"`
	// Feature is the one that it awaits, if any. It is then meant to fail.
	Feature string `json:"feature,omitempty"`
}
