package judge

import (
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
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
		var a decide.Accepted
		a.Add(c.member.WithChecks().Facts(0), c.verdict == ledger.Block)
		if got := a.Covers(c.group.WithChecks().Facts(0), decide.Policy{MinSatisfaction: 0.95, MaxEvalAge: 1}); got != c.green {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAGapExcusesOnlyItself(t *testing.T) {
	died := decide.Gap{Code: decide.EvalIncomplete, Cause: "the runner died"}
	stalled := decide.Gap{Code: decide.EvalIncomplete, Cause: "the holdouts did not all finish"}
	incomplete := resultWith(decide.Passed, "").WithGap(died)
	for name, c := range map[string]struct {
		group       result.Result
		withAllowed bool
		green       bool
	}{
		"the same gap":                   {incomplete, false, true},
		"the gap has closed":             {resultWith(decide.Passed, decide.Passed), true, true},
		"another cause":                  {resultWith(decide.Passed, "").WithGap(stalled), false, false},
		"the gap hides another member":   {incomplete, true, false},
		"the same gap, and a regression": {resultWith(decide.Regressed, "").WithGap(died), false, false},
		"a scenario fails on both sides": {resultWith(decide.AlreadyFailing, decide.Passed), false, false},
		"a holdout regresses":            {resultWith(decide.Passed, decide.Regressed), false, false},
	} {
		var a decide.Accepted
		a.Add(incomplete.WithChecks().Facts(0), false)
		if c.withAllowed {
			a.AddAllowed()
		}
		if got := a.Covers(c.group.WithChecks().Facts(0), decide.Policy{MinSatisfaction: 0.95, MaxEvalAge: 1}); got != c.green {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestRetriesGoOnWithLongerPauses(t *testing.T) {
	var entries []ledger.Entry
	start := time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
	const minute, hour = time.Minute, time.Hour
	for _, pause := range []time.Duration{0, 0, 15 * minute, 30 * minute, hour, 2 * hour, 4 * hour, 8 * hour, 16 * hour, 24 * hour, 24 * hour} {
		entries = append(entries, ledger.Entry{Time: start, Eval: &ledger.Eval{Transient: true}})
		if !retryDue(entries, start.Add(pause)) || pause > 0 && retryDue(entries, start.Add(pause-time.Second)) {
			t.Errorf("after %d tries the pause is not %s", len(entries), pause)
		}
	}
	if retryDue(append(entries, ledger.Entry{Eval: &ledger.Eval{Complete: true}}), start.Add(48*hour)) {
		t.Error("a complete eval is retried")
	}
}

func TestAnEvalThatGitBrokeIsRetriedAndKeepsARerun(t *testing.T) {
	entries := []ledger.Entry{{Eval: &ledger.Eval{Failed: true}}, {Override: &ledger.Override{To: ledger.RuleRerun, Head: "head"}}}
	for _, want := range []bool{true, true, false} {
		if entries = append(entries, ledger.Entry{Eval: &ledger.Eval{Transient: true}}); retryDue(entries, time.Time{}) != want || RerunGranted(entries, "head") != want {
			t.Errorf("after %d entries, want %v", len(entries), want)
		}
	}
}

func TestAPolicysMessageIsTheSameFindingAtAnyTime(t *testing.T) {
	stored := func(message string) ledger.Reason {
		return storedReasons(decide.Decision{Reasons: []decide.Reason{{Code: decide.OPAPolicy, Verdict: decide.Review, Message: message}}})[0]
	}
	if first := stored("no merges at 9:59"); first != stored("no merges at 10:00") || first == stored("no migrations") {
		t.Error("the digest follows the time, or ignores the words")
	}
}
