package command

import (
	"math/rand/v2"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
)

// simulate reruns a test that has just failed on the change, with so many spare runs. A rate below 0 means that the baseline lacks it.
func simulate(random *rand.Rand, onChange, onBaseline float64, spare int) (_ decide.Outcome, runs int) {
	add := func(runs *result.Runs, rate float64) {
		if runs.Total++; random.Float64() < rate {
			runs.Failed++
		}
	}
	f := failure{change: result.Runs{Total: 1, Failed: 1}, suspects: 1, quick: spare > 0}
	if onBaseline >= 0 {
		add(&f.baseline, onBaseline)
	}
	for f.change.Total < mostRuns {
		wanted := f.need()
		how := max(wanted.change, wanted.baseline)
		if how == chance.RunIfCheap {
			spare--
		}
		switch {
		case how == chance.NoRun || how == chance.RunIfCheap && spare < 0:
			return f.outcome(), f.change.Total + f.baseline.Total
		case wanted.baseline > wanted.change || wanted.baseline == how && f.baseline.Total < f.change.Total:
			add(&f.baseline, onBaseline)
		default:
			add(&f.change, onChange)
		}
	}
	return f.outcome(), f.change.Total + f.baseline.Total
}

func TestHowOftenAFailureStopsAChange(t *testing.T) {
	const trials, slow, quick = 4000, 0, 100
	for _, c := range []struct {
		name                 string
		onChange, onBaseline float64
		spare                int
		// least and most bound the share of changes that are stopped, of all and not only of those whose first run fails.
		least, most float64
	}{
		{"a broken test", 1, 0, slow, 1, 1},
		{"a broken new test", 1, -1, slow, 1, 1},
		{"a rarely flaky test that is now broken", 1, 0.1, slow, 0.99, 1},
		{"a test that fails on both", 1, 1, slow, 0, 0},
		{"a rare shared flake in a quick suite", 0.05, 0.05, quick, 0, 0.001},
		{"a rare shared flake in a slow suite", 0.05, 0.05, slow, 0, 0.001},
		{"a coin toss in a quick suite", 0.5, 0.5, quick, 0, 0.003},
		{"a coin toss in a slow suite", 0.5, 0.5, slow, 0, 0.02},
		{"a new coin toss", 0.5, 0, quick, 0.48, 0.5},
	} {
		random, stopped := rand.New(rand.NewPCG(1, 2)), 0
		for range trials {
			if outcome, _ := simulate(random, c.onChange, c.onBaseline, c.spare); codes[outcome] != "" {
				stopped++
			}
		}
		share := c.onChange * float64(stopped) / trials
		if t.Logf("%s: %.4f", c.name, share); share < c.least || share > c.most {
			t.Errorf("%s: %.4f of changes are stopped, want %g to %g", c.name, share, c.least, c.most)
		}
	}
}

func TestASlowSuiteIsRunNoMoreThanNeeded(t *testing.T) {
	for name, c := range map[string]struct {
		onChange, onBaseline float64
		outcome              decide.Outcome
		runs                 int
	}{
		"broken":          {1, 0, decide.Regressed, 6},
		"new and broken":  {1, -1, decide.Regressed, 3},
		"already failing": {1, 1, decide.AlreadyFailing, 4},
		"failed once":     {0, 0, decide.Flaky, 4},
	} {
		if outcome, runs := simulate(rand.New(rand.NewPCG(1, 2)), c.onChange, c.onBaseline, 0); outcome != c.outcome || runs != c.runs {
			t.Errorf("%s: %s after %d runs", name, outcome, runs)
		}
	}
}

func TestBesideANoisyBaselineOnlyAFrequentFailureMustBeSettled(t *testing.T) {
	for _, c := range []struct {
		failed int
		noisy  bool
		want   decide.Outcome
	}{{2, false, decide.NewlyFlaky}, {2, true, decide.Flaky}, {4, true, decide.NewlyFlaky}} {
		f := failure{result.Runs{Total: 6, Failed: c.failed}, result.Runs{Total: 6}, 1, c.noisy, false}
		if got := f.outcome(); got != c.want {
			t.Errorf("%+v is %s", f, got)
		}
	}
}

func TestAFailureWithNoTimeForARerunNeedsAPerson(t *testing.T) {
	for _, baseline := range []result.Runs{{}, {Total: 1}, {Total: 1, Failed: 1}} {
		if got := (failure{change: result.Runs{Total: 1, Failed: 1}, baseline: baseline, suspects: 1}).outcome(); got != decide.NewlyFlaky {
			t.Errorf("beside %+v it is %s", baseline, got)
		}
	}
}
