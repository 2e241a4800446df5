package judge

import (
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/ledger"
)

func TestRetriesGoOnWithLongerPauses(t *testing.T) {
	var entries []ledger.Entry
	start := time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
	const minute, hour = time.Minute, time.Hour
	for _, pause := range []time.Duration{0, 0, 15 * minute, 30 * minute, hour, 2 * hour, 4 * hour, 8 * hour, 16 * hour, 24 * hour,
		24 * hour} {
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
		entries = append(entries, ledger.Entry{Eval: &ledger.Eval{Transient: true}})
		if retryDue(entries, time.Time{}) != want || RerunGranted(entries, "head") != want {
			t.Errorf("after %d entries, want %v", len(entries), want)
		}
	}
}
