// Package result holds what an eval may tell anyone, the author included. No
// type here has room for a holdout's name or content.
package result

import (
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
)

// Result is the public outcome of one eval.
type Result struct {
	ID      string `json:"id"`
	Service string `json:"service"`
	// ReusedFrom is the eval whose runs these results come from, if not this one.
	ReusedFrom string     `json:"reused_from,omitempty"`
	FinishedAt time.Time  `json:"finished_at"`
	Provenance Provenance `json:"provenance"`
	Scenarios  []Scenario `json:"scenarios,omitempty"`
	Holdouts   Holdouts   `json:"holdouts"`
	Changes    Changes    `json:"changes,omitzero"`
	Preview    *Preview   `json:"preview,omitempty"`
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
}

// Runs counts a scenario's runs on one side.
type Runs struct {
	Total  int `json:"total"`
	Failed int `json:"failed"`
}

// Complete reports whether no evidence is missing.
func (r Result) Complete() bool { return len(r.Gaps) == 0 }

// Failing reports whether the change made any scenario or holdout fail.
func (r Result) Failing() bool {
	return r.Holdouts.Failed() > 0 || slices.ContainsFunc(r.Scenarios, func(s Scenario) bool {
		return !s.Quarantined && (s.Outcome == decide.Regressed || s.Outcome == decide.NewlyFlaky)
	})
}

// WithGap returns r with one more piece of evidence missing.
func (r Result) WithGap(gap decide.Gap) Result {
	r.Gaps = append(slices.Clone(r.Gaps), gap)
	return r
}

// Facts returns the result as decide reads it, at the given age.
func (r Result) Facts(age time.Duration) decide.Eval {
	facts := decide.Eval{Gaps: r.Gaps, Age: age}
	if r.Changes.Review {
		facts.BehaviourChanges = r.Changes.Total
	}
	for _, s := range r.Scenarios {
		facts.Scenarios = append(facts.Scenarios, decide.Scenario{
			ID: s.ID, Priority: s.Priority, Tags: s.Tags, Outcome: s.Outcome,
			Agrees: s.PR.Failed == 0 || s.PR.Failed == s.PR.Total, Intended: s.Intended, Quarantined: s.Quarantined,
		})
	}
	for _, group := range r.Holdouts.Groups {
		facts.Holdouts = append(facts.Holdouts, slices.Repeat([]decide.Holdout{{Outcome: group.Outcome, Intended: group.Intended}}, group.Count)...)
	}
	return facts
}

// Tally counts the scenarios and holdouts.
func (r Result) Tally() decide.Tally { return r.Facts(0).Tally() }
