package result_test

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

func TestASecondRunUndoesNoFailure(t *testing.T) {
	with := func(a, b decide.Outcome) result.Result {
		return result.Result{Scenarios: []result.Scenario{{ID: "a", Outcome: a}, {ID: "b", Outcome: b}}}.WithChecks()
	}
	earlier := with(decide.Regressed, decide.Passed)
	earlier.Tests = []result.Test{{Check: "unit", ID: "TestX", Outcome: decide.Regressed}}
	earlier.Checks = append(earlier.Checks, decide.Finished("unit", []decide.Finding{
		{Key: decide.Key{Code: decide.TestFailed, Subject: "TestX"}}, {Key: decide.Key{Code: decide.ChangeNotRun}},
	}))
	for name, c := range map[string]struct {
		again       result.Result
		regressions int
	}{
		"all passes":      {with(decide.Passed, decide.Passed), 1},
		"it only flakes":  {with(decide.NewlyFlaky, decide.Passed), 1},
		"another fails":   {with(decide.Passed, decide.Regressed), 2},
		"nothing has run": {result.Result{}, 1},
	} {
		got := c.again.Keeping(earlier).Keeping(earlier)
		unit := got.Checks[len(got.Checks)-1]
		if tally := got.Tally(); tally.Regressions != c.regressions || tally.Total != 2 || len(got.Tests) != 1 || len(got.Warnings) != 1 ||
			unit.Status != decide.CheckFailed || len(unit.Findings) != 1 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	if same := earlier.Keeping(earlier); len(same.Warnings) > 0 {
		t.Errorf("failures that came back gave %q", same.Warnings)
	}
}
