package trust_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

const day = 24 * time.Hour

var (
	epoch    = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	defaults = trust.Policy{Window: 10, MaxBadRate: 0.02, MaxHumanOverride: 0.10, DecayDays: 7, Settle: day}
)

// step makes an entry about a pull request at some time.
type step func(at time.Time) ledger.Entry

func judged(head, base string, verdict ledger.Verdict, clean bool, risk int) step {
	return func(time.Time) ledger.Entry {
		decision := &ledger.Decision{Head: head, Base: base, Verdict: verdict, Clean: clean, Risk: risk}
		return ledger.Entry{Kind: ledger.KindEvalDecision, Decision: decision}
	}
}

func outcome(event ledger.Event, head string) step {
	return func(at time.Time) ledger.Entry {
		return ledger.Entry{Kind: ledger.KindPROutcome, Outcome: &ledger.Outcome{Event: event, At: at, Head: head, Base: "main"}}
	}
}

func ruled(to ledger.Ruling, head string) step {
	return func(time.Time) ledger.Entry {
		return ledger.Entry{Kind: ledger.KindOverrideHuman, Override: &ledger.Override{To: to, Head: head, Base: "main", Exam: "exam"}}
	}
}

func incident(kind ledger.Kind) step {
	return func(time.Time) ledger.Entry {
		return ledger.Entry{Kind: kind, Incident: &ledger.Incident{ID: "outage", Cap: "LOW"}}
	}
}

func scan(at time.Time) ledger.Entry {
	return ledger.Entry{Kind: ledger.KindScanComplete, Scan: &ledger.Scan{Through: at}}
}

var (
	clean      = judged("final", "main", ledger.Review, true, 1)
	cleanFirst = judged("first", "main", ledger.Review, true, 1)
	doubted    = judged("final", "main", ledger.Review, false, 1)
	blocked    = judged("final", "main", ledger.Block, false, 1)
	docsOnly   = judged("final", "main", ledger.Review, true, 0)
	merged     = outcome(ledger.Merged, "final")
	closed     = outcome(ledger.Closed, "final")
	reverted   = outcome(ledger.Reverted, "")
	changes    = outcome(ledger.ChangesRequested, "final")
	opened     = incident(ledger.KindIncidentOpened)
	dismissed  = incident(ledger.KindIncidentDismissed)
)

// story is a service's entries, told against a clock.
type story struct {
	entries []ledger.Entry
	now     time.Time
	lastPR  int
}

func (s *story) tell(pr int, steps ...step) *story {
	for _, step := range steps {
		e := step(s.now)
		e.Service, e.PR, e.Seq, e.Time = "api", pr, int64(len(s.entries)+1), s.now
		s.entries = append(s.entries, e)
	}
	return s
}

func (s *story) pulls(n int, steps ...step) *story {
	for range n {
		s.lastPR++
		s.tell(s.lastPR, steps...)
	}
	return s
}

func (s *story) wait(d time.Duration) *story { s.now = s.now.Add(d); return s }
func (s *story) settle() *story              { return s.wait(day).tell(0, scan) }
func (s *story) good(n int) *story           { return s.pulls(n, clean, merged) }
func (s *story) bad(n int) *story            { return s.pulls(n, clean, merged, reverted) }
func (s *story) disputed(n int) *story       { return s.pulls(n, blocked, merged) }
func begin() *story                          { return &story{now: epoch} }

func (s *story) expect(t *testing.T, level decide.Level, missing string) trust.Standing {
	t.Helper()
	got := trust.Compute(s.entries, defaults, s.now)
	if got.Level != level || missing != "" && got.Missing != missing {
		t.Errorf("got %v, %q\nwant %v, %q", got.Level, got.Missing, level, missing)
	}
	return got
}

func TestWhatMakesASample(t *testing.T) {
	for name, c := range map[string]struct {
		steps []step
		want  trust.Class
	}{
		"clean and merged":            {[]step{clean, merged}, trust.Good},
		"judged many times":           {[]step{blocked, clean, clean, merged, merged}, trust.Good},
		"judged only after the merge": {[]step{merged, clean}, trust.Good},
		"last judged with findings":   {[]step{clean, doubted, merged}, ""},
		"still open":                  {[]step{clean, changes}, ""},
		"closed with no objection":    {[]step{clean, closed}, ""},
		"final head never judged":     {[]step{cleanFirst, merged}, ""},
		"judged for another base":     {[]step{judged("final", "other", ledger.Review, true, 1), merged}, ""},
		"documentation":               {[]step{docsOnly, merged}, ""},
		"documentation, reverted":     {[]step{docsOnly, changes, merged, reverted}, ""},
		"reverted":                    {[]step{clean, changes, merged, reverted}, trust.Bad},
		"reverted and judged again":   {[]step{clean, merged, reverted, docsOnly, blocked}, trust.Bad},
		"reverted, with findings":     {[]step{doubted, merged, reverted}, ""},
		"named in an incident":        {[]step{clean, merged, opened}, trust.Bad},
		"incident dismissed":          {[]step{clean, merged, opened, dismissed}, trust.Good},
		"changes asked, closed":       {[]step{clean, changes, closed}, trust.Disagreement},
		"changes asked on an early head": {
			[]step{cleanFirst, outcome(ledger.ChangesRequested, "first"), clean, merged}, trust.Disagreement,
		},
		"changes asked before judging": {[]step{changes, clean, merged}, trust.Disagreement},
		"changes asked, judged again":  {[]step{clean, changes, doubted, closed}, trust.Disagreement},
		"changes asked, with findings": {[]step{doubted, changes, closed}, ""},
		"overridden downward":          {[]step{clean, ruled(ledger.RuleBlock, "final"), closed}, trust.Disagreement},
		"overridden upward":            {[]step{clean, ruled(ledger.RuleAllow, "final"), merged}, trust.Good},
		"blocked and merged":           {[]step{blocked, ruled(ledger.RuleAllow, "final"), merged}, trust.Disagreement},
		"blocked and closed":           {[]step{blocked, closed}, ""},
		"blocked as intended": {
			[]step{blocked, ruled(ledger.RuleIntended, "final"), ruled(ledger.RuleRerun, "final"), merged}, "",
		},
		"intended for another head": {[]step{blocked, ruled(ledger.RuleIntended, "first"), merged}, trust.Disagreement},
		"reopened":                  {[]step{clean, changes, closed, clean}, ""},
		"reopened and merged":       {[]step{clean, closed, clean, merged}, trust.Good},
	} {
		var got trust.Class
		for _, sample := range trust.Samples(begin().tell(1, c.steps...).settle().entries, defaults) {
			got += sample.Class
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLevelsAtTheirEdges(t *testing.T) {
	begin().expect(t, decide.TrustNone, "LOW needs 10 more samples (0 of 10 so far).")
	begin().good(9).settle().expect(t, decide.TrustNone, "LOW needs 1 more sample (9 of 10 so far).")
	begin().good(8).disputed(2).settle().expect(t, decide.TrustLow, "")
	begin().good(7).disputed(3).settle().expect(t, decide.TrustNone, "LOW needs 1 fewer disagreement among the latest 10.")
	begin().good(49).settle().expect(t, decide.TrustLow, "")
	begin().good(44).disputed(5).bad(1).settle().expect(t, decide.TrustMedium, "")
	begin().disputed(6).good(44).settle().expect(t, decide.TrustLow, "")
	begin().bad(2).good(48).settle().expect(t, decide.TrustLow, "MEDIUM needs 1 fewer bad sample among the latest 50.")
	begin().bad(2).good(49).settle().expect(t, decide.TrustMedium, "")
	begin().bad(2).good(298).settle().expect(t, decide.TrustMedium, "")
	begin().bad(2).good(299).settle().expect(t, decide.TrustHigh, "HIGH is the highest level.")
	// A late revert brings an old pull request back into the span.
	begin().good(400).settle().tell(1, reverted).tell(2, reverted).expect(t, decide.TrustNone, "")

	s := begin().disputed(29).good(71).settle()
	if got := trust.Compute(s.entries, trust.Policy{Window: 20, MaxHumanOverride: 0.29}, s.now); got.Level != decide.TrustMedium {
		t.Errorf("29 in 100 at 0.29 gave %v", got.Level)
	}
	if got := trust.Compute(s.entries, trust.Policy{}, s.now); got.Level != decide.TrustNone {
		t.Errorf("the zero policy gave %v", got.Level)
	}
}

func TestOnlyARecordedScanSettlesAMerge(t *testing.T) {
	s := begin().good(10).wait(day-time.Second).tell(0, scan).wait(time.Second)
	s.expect(t, decide.TrustNone, "LOW needs 10 more samples (0 of 10 so far, 10 still settling).")
	s.tell(0, scan).expect(t, decide.TrustLow, "")
}

func TestAnIncidentCapsUntilTimeAndNewMergesHavePassed(t *testing.T) {
	s := begin().good(60).settle().pulls(10, clean)
	earlier := func(time.Time) ledger.Entry { return merged(epoch) }
	s.tell(0, opened).expect(t, decide.TrustLow,
		"MEDIUM needs 10 more good samples since the incident and the incident's 24 hours to end at 2026-03-03 12:00 UTC.")
	for pr := 1; pr <= 10; pr++ {
		s.tell(pr, clean, merged).tell(60+pr, earlier)
	}
	s.good(9).settle().expect(t, decide.TrustLow, "MEDIUM needs 1 more good sample since the incident.")
	s.good(1).settle().expect(t, decide.TrustMedium, "")
	s.tell(0, opened).expect(t, decide.TrustLow, "")
	s.tell(0, dismissed).expect(t, decide.TrustMedium, "")

	s.tell(0, opened).good(10).tell(0, scan)
	eager := defaults
	eager.Settle = 0
	for wait, want := range map[time.Duration]decide.Level{day - time.Second: decide.TrustLow, day: decide.TrustMedium} {
		if got := trust.Compute(s.entries, eager, s.now.Add(wait)); got.Level != want {
			t.Errorf("%v after the incident: got %v", wait, got.Level)
		}
	}
}

func TestIdlenessCostsLevelsUntilANewSample(t *testing.T) {
	s := begin().good(300).settle()
	s.wait(7*day-time.Second).expect(t, decide.TrustHigh, "")
	s.wait(time.Second).expect(t, decide.TrustMedium, "HIGH needs a new sample to end the decay.")
	s.tell(1, clean, merged).tell(2, reverted).tell(0, scan).expect(t, decide.TrustMedium, "")
	if got := s.wait(70*day).expect(t, decide.TrustNone, ""); got.Earned != decide.TrustHigh || got.Decay != 3 {
		t.Errorf("earned %v, and %d decayed", got.Earned, got.Decay)
	}
	s.good(1).settle().expect(t, decide.TrustHigh, "")
}

func TestTheBoundIsExact(t *testing.T) {
	for _, c := range []struct {
		bad, good int
		want      float64
	}{
		{0, 0, 1},
		{3, 0, 1},
		{0, 50, 1 - math.Pow(0.05, 1.0/50)},
		{9, 1, math.Pow(0.95, 1.0/10)},
		{1, 49, 0.091398},
	} {
		s := begin().bad(c.bad).good(c.good).settle()
		if got := trust.Compute(s.entries, defaults, s.now).BadRateBound; math.Abs(got-c.want) > 1e-6 {
			t.Errorf("%d bad and %d good: got %v, want %v", c.bad, c.good, got, c.want)
		}
	}
}

func ExampleCompute() {
	s := begin().good(50).settle()
	standing := trust.Compute(s.entries, defaults, s.now)
	fmt.Printf("%v, at most %.1f%% bad. %s\n", standing.Level, 100*standing.BadRateBound, standing.Missing)
	// Output: MEDIUM, at most 5.8% bad. HIGH needs 250 more samples (50 of 300 so far).
}
