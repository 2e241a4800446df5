package decide_test

import (
	"slices"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
)

const passed, flaky, newlyFlaky, regressed = decide.Passed, decide.Flaky, decide.NewlyFlaky, decide.Regressed

// evalOf has one scenario and one holdout.
func evalOf(visible, holdout decide.Outcome) decide.Eval {
	return decide.Eval{
		Scenarios: []decide.Scenario{{ID: "s", Priority: decide.P1, Outcome: visible, Agrees: true}},
		Holdouts:  []decide.Holdout{{Outcome: holdout}},
	}
}

func withCheck(e decide.Eval, c decide.Check) decide.Eval {
	e.Checks = append(slices.Clone(e.Checks), c)
	return e
}

func withGap(e decide.Eval, cause string) decide.Eval {
	e.Gaps = []decide.Gap{{Code: decide.EvalIncomplete, Cause: cause}}
	return e
}

func TestOnlyWhatWasAcceptedIsCovered(t *testing.T) {
	clean, died := evalOf(passed, passed), withGap(evalOf(passed, passed), "the runner died")
	cutShort := withCheck(evalOf(regressed, passed), decide.Check{Name: decide.HoldoutsCheck, AfterBlock: true})
	weighing := func(count int, blocks bool) decide.Eval {
		return withCheck(clean, decide.Finished("a",
			[]decide.Finding{{Key: decide.Key{Code: decide.NewFlake}, Count: count, Blocks: blocks}}))
	}
	regression := func(id, digest string) decide.Eval {
		return decide.Eval{Scenarios: []decide.Scenario{{ID: id, Outcome: regressed, Digest: digest}}}
	}
	finding := func(check string, keys ...decide.Key) decide.Eval {
		var findings []decide.Finding
		for _, key := range keys {
			key.Code = decide.BehaviourChanged
			findings = append(findings, decide.Finding{Key: key})
		}
		return withCheck(clean, decide.Finished(check, findings))
	}
	price, name := decide.Key{Subject: "price", Digest: "1"}, decide.Key{Subject: "name"}
	for title, c := range map[string]struct {
		accepted    []decide.Eval
		now         decide.Eval
		withAllowed bool
		covered     bool
	}{
		"nothing, and nothing found":    {now: clean, covered: true},
		"nothing, and a regression":     {now: evalOf(regressed, passed)},
		"the same regression":           {accepted: []decide.Eval{regression("s", "1")}, now: regression("s", "1"), covered: true},
		"another scenario's regression": {accepted: []decide.Eval{regression("s", "1")}, now: regression("t", "1")},
		"a regression at another place": {accepted: []decide.Eval{regression("s", "1")}, now: regression("s", "2")},
		"a flake after a regression": {
			accepted: []decide.Eval{evalOf(regressed, regressed)}, now: evalOf(newlyFlaky, newlyFlaky), covered: true,
		},
		"a regression after a flake":        {accepted: []decide.Eval{evalOf(flaky, passed)}, now: evalOf(regressed, passed)},
		"a holdout regresses after a flake": {accepted: []decide.Eval{evalOf(passed, newlyFlaky)}, now: evalOf(passed, regressed)},
		"checks skipped after an approval":  {accepted: []decide.Eval{evalOf(regressed, passed)}, now: cutShort},
		"checks skipped, as was seen":       {accepted: []decide.Eval{cutShort}, now: cutShort},
		"the skipped checks have passed": {
			accepted: []decide.Eval{cutShort}, withAllowed: true, now: evalOf(regressed, passed), covered: true,
		},
		"a skipped check has failed": {accepted: []decide.Eval{cutShort}, now: evalOf(regressed, regressed)},

		"a lower count":  {accepted: []decide.Eval{weighing(3, false)}, now: weighing(2, false), covered: true},
		"a higher count": {accepted: []decide.Eval{weighing(1, false)}, now: weighing(50, false)},
		"it now blocks":  {accepted: []decide.Eval{weighing(1, false)}, now: weighing(1, true)},
		"the same key":   {accepted: []decide.Eval{finding("a", price, name)}, now: finding("a", price), covered: true},
		"a key of each": {
			accepted: []decide.Eval{finding("a", price), finding("a", name)}, now: finding("a", name, price), covered: true,
		},
		"a new subject":       {accepted: []decide.Eval{finding("a", price)}, now: finding("a", price, name)},
		"another digest":      {accepted: []decide.Eval{finding("a", price)}, now: finding("a", decide.Key{Subject: "price", Digest: "2"})},
		"another kind":        {accepted: []decide.Eval{finding("a", name)}, now: finding("a", decide.Key{Subject: "name", Kind: "worse"})},
		"another check's key": {accepted: []decide.Eval{finding("a", price)}, now: finding("b", price)},
		"one more of a key":   {accepted: []decide.Eval{finding("a", price)}, now: finding("a", price, price)},

		"the same gap":                   {accepted: []decide.Eval{died}, now: died, covered: true},
		"the gap has closed":             {accepted: []decide.Eval{died}, withAllowed: true, now: clean, covered: true},
		"a gap with another cause":       {accepted: []decide.Eval{died}, now: withGap(clean, "the holdouts did not all finish")},
		"the gap hides another member":   {accepted: []decide.Eval{died}, withAllowed: true, now: died},
		"the same gap, and a regression": {accepted: []decide.Eval{died}, now: withGap(evalOf(regressed, passed), "the runner died")},
		"a gap, then a shared failure":   {accepted: []decide.Eval{died}, now: evalOf(decide.AlreadyFailing, passed)},
		"a gap, then a failed holdout":   {accepted: []decide.Eval{died}, now: evalOf(passed, regressed)},
		"no scenarios, as before":        {accepted: []decide.Eval{{}}, covered: true},
		"no scenarios any more":          {accepted: []decide.Eval{clean}, withAllowed: true},
	} {
		var a decide.Accepted
		for _, e := range c.accepted {
			a.Add(e)
		}
		if c.withAllowed {
			a.AddAllowed()
		}
		policy := decide.Policy{MinSatisfaction: 0.95, MaxEvalAge: 1}
		if a.Covers(c.now, policy) != c.covered {
			t.Errorf("%s: want covered to be %v; beyond it is %+v", title, c.covered, a.Beyond(c.now, policy))
		}
	}
}

func TestAPolicysMessageIsTheSameFindingAtAnyTime(t *testing.T) {
	digest := func(message string) string { return decide.Reason{Code: decide.OPAPolicy, Message: message}.Digest() }
	if first := digest("no merges at 9:59"); first != digest("no merges at 10:00") || first == digest("no migrations") {
		t.Error("the digest follows the time, or ignores the words")
	}
}
