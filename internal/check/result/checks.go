package result

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// BehaviourCheck is the name of the check that fills [Result.Diff].
const BehaviourCheck = "behaviour"

// maxMessage bounds a finding's message, in characters. The scenario's own entry has the whole text.
const maxMessage = 400

// place matches the file and the line that a failure starts with, in the scenario or in a helper.
var place = lazyregexp.New(`^.*?\.lua:\d+:`)

func (s Scenario) facts() decide.Scenario {
	facts := decide.Scenario{
		ID: s.ID, Priority: s.Priority, Tags: s.Tags, Outcome: s.Outcome, Intended: s.Intended, Quarantined: s.Quarantined,
		Feature: s.Feature, Owed: s.Owed,
	}
	// A shared flake is not the change's. But a scenario that hardly ever passes can vouch for little.
	facts.Agrees = s.PR.Failed == 0 || s.PR.Failed == s.PR.Total || s.Outcome == decide.Flaky && 4*s.PR.Failed <= 3*s.PR.Total
	if s.Outcome == decide.Regressed {
		// The rest of the text is left out, as it can hold values that each eval draws anew.
		facts.Digest = decide.Digest(s.FailureClass + " at " + place.FindString(s.Failure))
	}
	return facts
}

// ScenarioFindings returns one finding for each scenario that the change broke, made unreliable or still owes.
func ScenarioFindings(scenarios []Scenario) (findings []decide.Finding) {
	for _, s := range scenarios {
		if f, found := s.facts().Finding(); found {
			f.Message, f.File, f.Line = fmt.Sprintf("%.*s", maxMessage, cmp.Or(s.Failure, string(s.Outcome))), s.File, s.Line
			findings = append(findings, f)
		}
	}
	return findings
}

// WithChecks fills in the checks of a result that has only their detail: one that was
// stored before results listed their checks, or one that a policy test has made up.
func (r Result) WithChecks() Result {
	aboutHoldouts := func(g decide.Gap) bool {
		return r.Holdouts.Started() || g.Code == decide.HoldoutsUnavailable || g.Code == decide.AttemptsExhausted
	}
	r.Checks = []decide.Check{
		decide.Finished(decide.ScenariosCheck, ScenarioFindings(r.Scenarios)),
		decide.Finished(BehaviourCheck, r.Diff.storedFindings()),
		decide.Finished(decide.HoldoutsCheck, r.Holdouts.Findings()),
	}
	if slices.ContainsFunc(r.Gaps, func(g decide.Gap) bool { return !aboutHoldouts(g) }) {
		r.Checks[0].Status, r.Checks[1].Status = decide.CheckIncomplete, decide.CheckIncomplete
	}
	switch holdouts := &r.Checks[2]; r.Holdouts.State {
	case HoldoutsRan:
	case HoldoutsUnavailable, HoldoutsExhausted, HoldoutsWithheld:
		holdouts.Status = decide.CheckIncomplete
	default:
		holdouts.Status, holdouts.AfterBlock = decide.CheckSkipped, r.Holdouts.State == HoldoutsSkipped && r.Complete()
	}
	return r
}

// MarkOwed finds the scenarios that are still awaiting a feature which the change has begun. One passing run begins it:
// the scenario would be an ordinary one on the next baseline, and the hidden ones would never come to count.
func MarkOwed(scenarios []Scenario) {
	isOpen := func(s Scenario) bool {
		return !s.Quarantined && (s.Outcome == decide.Awaiting || s.Outcome == decide.Fulfilled)
	}
	begun := map[string]bool{}
	for _, s := range scenarios {
		if isOpen(s) && s.PR.Failed < s.PR.Total {
			begun[s.Feature] = true
		}
	}
	for i, s := range scenarios {
		scenarios[i].Owed = isOpen(s) && s.Outcome == decide.Awaiting && begun[s.Feature]
	}
}
