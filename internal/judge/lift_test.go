package judge

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/ledger"
)

func failing(name string, tests ...string) decide.Check {
	var findings []decide.Finding
	for _, test := range tests {
		findings = append(findings, decide.Finding{Key: decide.Key{Code: decide.TestFailed, Subject: test}})
	}
	return decide.Finished(name, findings)
}

var skipped = decide.Check{Name: decide.HoldoutsCheck, Status: decide.CheckSkipped, AfterBlock: true}

// recordCutShort records a BLOCK on the fixture's inputs after which a check was skipped, as the fake check needs no sides.
func (f *fixture) recordCutShort() string {
	c := f.judge.Prepare(f.t.Context(), f.service, f.change)
	run := &decisionRun{c: c}
	run.outcome.Result = c.blank()
	run.outcome.Result.Checks = []decide.Check{failing("fake", "TestX"), skipped}
	batch, err := run.batchFor(c.report(f.t.Context(), run.outcome.Result, 0, authority{}, f.judge.Now()), priorEntries{})
	if err != nil {
		f.t.Fatal(err)
	}
	f.append(batch)
	return run.outcome.Result.ID
}

func TestTheEvalAfterALiftedBlockKeepsTheFailureAndRunsOnce(t *testing.T) {
	f := newFixture(t)
	id := f.recordCutShort()
	f.decide("BLOCK test_failed", 0)
	f.override(id, ledger.RuleAllow)
	if due := f.again(); due.Covered || !due.ChecksDue {
		t.Errorf("before the skipped checks have run, it is %+v", due)
	}
	f.override(id, ledger.RuleBlock)
	f.decide("BLOCK test_failed", 0)

	f.override(id, ledger.RuleIntended)
	f.decide("BLOCK test_failed", 1) // though the check finds nothing this time
	f.decide("BLOCK test_failed", 1)
	if done := f.again(); !done.Covered || done.ChecksDue {
		t.Errorf("afterwards it is %+v", done)
	}
	f.change.PR = 2
	f.decide("BLOCK test_failed", 1)
}

func TestOnlyALiftedBlockThatLacksEvidenceIsRunAgain(t *testing.T) {
	var l lift
	l.accepted.Add(decide.Eval{Checks: []decide.Check{failing("unit", "TestX")}})
	gap := []decide.Gap{{Code: decide.BaselineDeployFailed}}
	for name, c := range map[string]struct {
		result result.Result
		want   bool
	}{
		"checks were skipped":   {result.Result{Checks: []decide.Check{failing("unit", "TestX"), skipped}}, true},
		"they met a gap":        {result.Result{Checks: []decide.Check{failing("unit", "TestX")}, Gaps: gap}, true},
		"they have run":         {result: result.Result{Checks: []decide.Check{failing("unit", "TestX")}}},
		"another failure stops": {result: result.Result{Checks: []decide.Check{failing("unit", "TestX", "TestY"), skipped}}},
		"it is no BLOCK":        {result: result.Result{Gaps: gap}},
	} {
		if got := l.needsAnotherEval(c.result); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestACheckThatFailsDifferentlyEachTimeCannotSkipTheRestForEver(t *testing.T) {
	first := result.Result{Checks: []decide.Check{failing("unit", "Test/1"), failing("other")}}
	var l lift
	l.accepted.Add(first.Facts(0))
	again := decide.Eval{Checks: []decide.Check{failing("unit", "Test/2")}}
	if l.continuesAfterBlock("", again) {
		t.Error("on new inputs, a failure that nobody has accepted does not stop the eval")
	}
	other := decide.Eval{Checks: []decide.Check{failing("other", "TestY")}}
	if l.earlier = &first; !l.continuesAfterBlock("", again) || l.continuesAfterBlock("", other) {
		t.Error("on the same inputs, only a check that had not failed must stop the eval")
	}
}
