package opa

import (
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
)

// Input is a policy's `input`; docs/rego.md describes it. Fields may be added,
// but never changed or removed. A policy's message is public, so nothing here
// says more about the holdouts than the comment does.
type Input struct {
	Service     string         `json:"service"`
	Mode        decide.Mode    `json:"mode"`
	TrustLevel  decide.Level   `json:"trust_level"`
	Time        time.Time      `json:"time"`
	PullRequest PullRequest    `json:"pull_request"`
	Change      Change         `json:"change"`
	Eval        Eval           `json:"eval"`
	Checks      []decide.Check `json:"checks"`
	// Coverage is nil unless it was measured.
	Coverage *decide.Coverage `json:"coverage"`
	// Findings are the gate's own, by code.
	Findings []decide.Code `json:"findings"`
}

// PullRequest is what GitHub says about the change.
type PullRequest struct {
	Number   int      `json:"number"`
	Author   string   `json:"author"`
	Base     string   `json:"base"`
	Labels   []string `json:"labels"`
	FromFork bool     `json:"from_fork"`
}

// Change is what git says about it.
type Change struct {
	Paths []string    `json:"paths"`
	Risk  decide.Risk `json:"risk"`
	Tags  []string    `json:"tags"`
}

// Eval is what the scenarios showed.
type Eval struct {
	Satisfaction float64      `json:"satisfaction"`
	Confidence   float64      `json:"confidence"`
	Counts       decide.Tally `json:"counts"`
	Scenarios    []Scenario   `json:"scenarios"`
}

// Scenario is a visible scenario's result.
type Scenario struct {
	ID          string          `json:"id"`
	Outcome     decide.Outcome  `json:"outcome"`
	Priority    decide.Priority `json:"priority"`
	Tags        []string        `json:"tags"`
	Intended    bool            `json:"intended"`
	Quarantined bool            `json:"quarantined"`
	// Feature is "" unless it is awaiting or fulfilled.
	Feature string `json:"feature"`
}

// InputFor gathers a policy's input. Lists are never null, which Rego cannot count.
func InputFor(service string, facts decide.Facts, pull PullRequest, change Change, now time.Time) Input {
	pull.Labels, change.Paths, change.Tags = list(pull.Labels), list(change.Paths), list(change.Tags)
	in := Input{
		Service: service, Mode: facts.Policy.Mode, TrustLevel: facts.Authority.Trust, Time: now.UTC().Truncate(time.Second),
		PullRequest: pull, Change: change, Checks: append([]decide.Check{}, facts.Eval.Checks...), Findings: []decide.Code{},
		Coverage: facts.Eval.Coverage.WithLists(),
		Eval: Eval{
			Satisfaction: facts.Eval.Satisfaction(), Confidence: facts.Eval.Confidence(), Counts: facts.Eval.Tally(),
			Scenarios: []Scenario{},
		},
	}
	for _, s := range facts.Eval.Scenarios {
		one := Scenario{s.ID, s.Outcome, s.Priority, list(s.Tags), s.Intended, s.Quarantined, s.Feature}
		in.Eval.Scenarios = append(in.Eval.Scenarios, one)
	}
	for _, reason := range decide.Decide(facts).Reasons {
		if reason.Code.IsFinding() {
			in.Findings = append(in.Findings, reason.Code)
		}
	}
	return in
}

func list(items []string) []string { return append([]string{}, items...) }
