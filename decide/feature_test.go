package decide_test

import (
	"fmt"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
)

func refunds(outcomes ...decide.Outcome) decide.Eval {
	e := decide.Eval{Scenarios: []decide.Scenario{{ID: "old", Outcome: passed, Agrees: true}}}
	begun := false
	for i, outcome := range outcomes {
		begun = begun || outcome == decide.Fulfilled
		e.Scenarios = append(e.Scenarios, decide.Scenario{
			ID: fmt.Sprint("s", i), Priority: decide.P0, Tags: []string{"payment"}, Outcome: outcome, Agrees: true,
			Feature: "refunds", Owed: begun && outcome == decide.Awaiting,
		})
	}
	return e
}

func TestAFeatureInTheVerdict(t *testing.T) {
	const fulfilled, awaiting = decide.Fulfilled, decide.Awaiting
	onlyAwaiting := refunds(awaiting)
	onlyAwaiting.Scenarios = onlyAwaiting.Scenarios[1:]
	for _, c := range []struct {
		eval      decide.Eval
		neverAuto string
		want      string
	}{
		{refunds(awaiting, awaiting, awaiting), "payment", "ALLOW [] {1 1 0 0 0}"},
		{refunds(fulfilled, decide.Replaced), "", "ALLOW [] {2 2 0 0 0}"},
		{refunds(fulfilled), "payment", "REVIEW [never_auto] {2 2 0 0 0}"},
		{refunds(fulfilled, awaiting, awaiting), "", "REVIEW [feature_incomplete] {2 2 0 0 0}"},
		{onlyAwaiting, "", "REVIEW [no_scenarios] {0 0 0 0 0}"},
	} {
		d := decide.Decide(decide.Facts{
			Policy: decide.Policy{Mode: decide.ModeAuto, MinSatisfaction: 1, MinConfidence: 1, NeverAuto: []string{c.neverAuto}},
			Change: decide.Change{BaseGated: true}, Authority: decide.Authority{Trust: decide.TrustMedium, Recorded: true}, Eval: c.eval,
		})
		if got := fmt.Sprint(d.Verdict, " ", d.Codes(), " ", c.eval.Tally()); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestAnAcceptedPartOfAFeatureCoversOnlyWhatItOwed(t *testing.T) {
	const fulfilled, awaiting = decide.Fulfilled, decide.Awaiting
	var halfBuilt, untouched decide.Accepted
	halfBuilt.Add(refunds(fulfilled, fulfilled, awaiting))
	untouched.Add(refunds(awaiting, awaiting, awaiting))
	if !halfBuilt.Covers(refunds(fulfilled, fulfilled, awaiting), decide.Policy{}) {
		t.Error("the same part is not covered")
	}
	if halfBuilt.Covers(refunds(fulfilled, awaiting, awaiting), decide.Policy{}) {
		t.Error("a smaller part is covered")
	}
	if untouched.Covers(refunds(fulfilled, fulfilled, awaiting), decide.Policy{}) {
		t.Error("a change that began nothing covers one that did")
	}
}

func TestAnAddedScenarioThatOnlyAGroupRefusesIsNotCovered(t *testing.T) {
	member, group := refunds(), refunds()
	member.Refused = []string{"awaits.lua"}
	var accepted decide.Accepted
	accepted.Add(member)
	if group.Refused = []string{"awaits.lua"}; !accepted.Covers(group, decide.Policy{}) {
		t.Error("what a person has accepted is not covered")
	}
	if group.Refused = []string{"awaits.lua", "tax.lua"}; accepted.Covers(group, decide.Policy{}) {
		t.Error("another member's scenario is covered")
	}
}
