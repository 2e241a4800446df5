package judge

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/result"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// resultWith has one scenario and one holdout. No outcome for the holdout means that it was skipped.
func resultWith(visible, holdout decide.Outcome) result.Result {
	r := result.Result{Scenarios: []result.Scenario{{ID: "s", Priority: decide.P1, Outcome: visible}}, Holdouts: result.Holdouts{State: result.HoldoutsSkipped, Total: 1}}
	if holdout != "" {
		r.Holdouts.State = result.HoldoutsRan
		r.Holdouts.Add(holdout, false)
	}
	return r
}

func TestAGroupIsExcusedOnlyWhatWasAccepted(t *testing.T) {
	const passed, flaky, newlyFlaky, regressed = decide.Passed, decide.Flaky, decide.NewlyFlaky, decide.Regressed
	for name, c := range map[string]struct {
		verdict       ledger.Verdict
		member, group result.Result
		green         bool
	}{
		"the same regression":                {ledger.Review, resultWith(regressed, passed), resultWith(regressed, passed), true},
		"a flake after a regression":         {ledger.Block, resultWith(regressed, regressed), resultWith(newlyFlaky, newlyFlaky), true},
		"a regression after a flake":         {ledger.Review, resultWith(flaky, passed), resultWith(regressed, passed), false},
		"a holdout regresses after a flake":  {ledger.Review, resultWith(passed, newlyFlaky), resultWith(passed, regressed), false},
		"holdouts skipped after an approval": {ledger.Review, resultWith(regressed, passed), resultWith(regressed, ""), false},
		"holdouts skipped after a block":     {ledger.Block, resultWith(regressed, ""), resultWith(regressed, ""), true},
	} {
		var a Accepted
		a.add(c.member.Facts(0), c.member.Changes, &ledger.Decision{Verdict: c.verdict})
		if beyond := a.Beyond(c.group, decide.Policy{MinSatisfaction: 0.95, MaxEvalAge: 1}); (len(beyond) == 0) != c.green {
			t.Errorf("%s: got %+v", name, beyond)
		}
	}
}

func TestAnEvalThatGitBrokeIsRetriedAndKeepsARerun(t *testing.T) {
	entries := []ledger.Entry{{Eval: &ledger.Eval{Failed: true}}, {Override: &ledger.Override{To: ledger.RuleRerun, Head: "head"}}}
	for _, want := range []bool{true, true, false} {
		if entries = append(entries, ledger.Entry{Eval: &ledger.Eval{Transient: true}}); WorthRetrying(entries) != want || RerunGranted(entries, "head") != want {
			t.Errorf("after %d entries, want %v", len(entries), want)
		}
	}
}
