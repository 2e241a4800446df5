package chance

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTheSignTest(t *testing.T) {
	for _, c := range []struct {
		mine, theirs int
		want         float64
	}{{0, 0, 1}, {0, 5, 1}, {1, 0, 0.5}, {10, 0, 1.0 / 1024}, {8, 2, 56.0 / 1024}, {1001, 1000, 0.5}} {
		if got := OfExcess(c.mine, c.theirs); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestWhichFailuresCallForAnotherRun(t *testing.T) {
	for name, c := range map[string]struct {
		Failures
		want Need
	}{
		"none":                                 {Failures{Runs: 1}, NoRun},
		"only the baseline's":                  {Failures{Runs: 3, Baseline: 3}, NoRun},
		"in the same runs on both sides":       {Failures{Runs: 3, Both: 2}, NoRun},
		"every run on both, which may be luck": {Failures{Runs: 3, Both: 3}, Run},
		"every run on both, six times":         {Failures{Runs: 6, Both: 6}, RunIfCheap},
		"every run on both, 30 times":          {Failures{Runs: 30, Both: 30}, NoRun},
		"a clear regression, five times":       {Failures{Runs: 5, Change: 5}, Run},
		"a clear regression, six times":        {Failures{Runs: 6, Change: 6}, NoRun},
		"two time-outs":                        {Failures{Runs: 2, Change: 2, Costly: true}, Run},
		"three time-outs":                      {Failures{Runs: 3, Change: 3, Costly: true}, RunIfCheap},
		"one in 29":                            {Failures{Runs: 29, Change: 1}, Run},
		"one in 30":                            {Failures{Runs: 30, Change: 1}, RunIfCheap},
		"one in 80":                            {Failures{Runs: 80, Change: 1}, NoRun},
		"two in 80":                            {Failures{Runs: 80, Change: 2}, RunIfCheap},
		"one on each side in 30":               {Failures{Runs: 30, Change: 1, Baseline: 1}, NoRun},
		"20 of 20 against 17":                  {Failures{Runs: 20, Change: 3, Both: 17}, Run},
		"11 on the change alone":               {Failures{Runs: 30, Change: 11}, NoRun},
	} {
		if got := c.Need(1); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// stopped simulates an eval in which each scenario has ten first runs, and fails at the given rate on both sides.
// The first fails at the rate of fault on the change as well.
func stopped(random *rand.Rand, scenarios int, noise, fault float64) bool {
	var change, baseline int
	for range scenarios {
		var f Failures
		for f.Runs < 10 || f.Need(scenarios) != NoRun {
			f.Add(random.Float64() < noise || random.Float64() < fault, random.Float64() < noise)
		}
		if f.Worse(scenarios) {
			return true
		}
		change, baseline, fault = change+f.Change, baseline+f.Baseline, 0
	}
	return WorseInAll(change, baseline)
}

func TestNoiseIsToldFromAFault(t *testing.T) {
	const evals = 1000
	for _, c := range []struct {
		scenarios                 int
		noise, fault, least, most float64
	}{
		{50, 0.002, 0, 0, 0.02}, {50, 0.015, 0, 0, 0.01}, {50, 0.073, 0, 0, 0.01}, {1, 0.02, 0, 0, 0.01}, {3, 0.5, 0, 0, 0.02},
		{50, 0, 0.3, 0.95, 1}, {50, 0.015, 0.3, 0.95, 1}, {50, 0.073, 0.3, 0.93, 1}, {1, 0, 0.1, 0.6, 1},
	} {
		random, count := rand.New(rand.NewPCG(1, 2)), 0
		for range evals {
			if stopped(random, c.scenarios, c.noise, c.fault) {
				count++
			}
		}
		if share := float64(count) / evals; share < c.least || share > c.most {
			t.Errorf("%+v: %v were stopped", c, share)
		}
	}
}

func TestAFlakierScenarioMustFailAgainMoreOften(t *testing.T) {
	for _, c := range []struct {
		Failures
		suspects, want int
	}{{Failures{Runs: 80, Change: 1}, 1, 2}, {Failures{Runs: 30, Change: 2, Baseline: 2}, 30, 5}, {Failures{Runs: 30, Change: 10}, 5, 6}} {
		if got := c.ReturnsToConfirm(c.suspects); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
