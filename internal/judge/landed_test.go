package judge

import (
	"slices"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

func TestWhenALandingIsDueAnEval(t *testing.T) {
	noon := time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	merged := []ledger.Entry{
		{PR: 1, Outcome: &ledger.Outcome{Commit: "merge", Unjudged: true}}, {PR: 2, Outcome: &ledger.Outcome{Commit: "other"}},
	}
	tried := func(times int, eval ledger.Eval) []ledger.Entry {
		return slices.Repeat([]ledger.Entry{{Time: noon, Eval: &eval}, {Decision: &ledger.Decision{Head: "merge", Landed: true}}}, times)
	}
	for name, c := range map[string]struct {
		evals []ledger.Entry
		after time.Duration
		due   int
	}{
		"not tried":                   {nil, 0, 1},
		"judged":                      {tried(1, ledger.Eval{Complete: true}), 0, 0},
		"incomplete twice":            {tried(2, ledger.Eval{}), 0, 1},
		"incomplete three times":      {tried(3, ledger.Eval{}), time.Hour, 0},
		"an outage, during the pause": {tried(3, ledger.Eval{Transient: true}), time.Minute, 0},
		"an outage, after the pause":  {tried(3, ledger.Eval{Transient: true}), time.Hour, 1},
	} {
		if due := unjudgedLandings(slices.Concat(merged, c.evals), noon.Add(c.after)); len(due) != c.due {
			t.Errorf("%s: got %+v", name, due)
		}
	}
}

func TestALandingIsNotBlamedForAnOutage(t *testing.T) {
	incomplete := report.Report{Result: result.Result{}.WithGap(decide.Gap{Code: decide.EvalIncomplete, Cause: "it stopped"})}
	l := landing{evals: slices.Repeat([]ledger.Entry{{Eval: &ledger.Eval{}}}, quickTries-1)}
	for _, transient := range []bool{true, false} {
		if _, blamed := l.newFinding(incomplete, config.Service{}, transient); blamed == transient {
			t.Errorf("with transient %v, blamed is %v", transient, blamed)
		}
	}
}

func TestALostBaselineIsExcusedOnlyAFewAttempts(t *testing.T) {
	h := decisionRun{c: &Case{Change: Change{Author: "agent"}}}
	h.outcome.Result.Holdouts.State, h.outcome.Result.Gaps = result.HoldoutsWithheld, []decide.Gap{{Cause: "the baseline was lost"}}
	h.outcome.Transient = true
	var prior priorEntries
	for _, spends := range []bool{false, false, false, true} {
		if h.spendsAttempt(h.outcome.Result, prior) != spends {
			t.Errorf("after %d losses, want %v", len(prior.recent), spends)
		}
		prior.recent = append(prior.recent, ledger.Entry{Eval: &ledger.Eval{Author: "agent", Transient: true}})
	}
}
