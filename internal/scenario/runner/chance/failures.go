package chance

import "math"

// How many runs of a scenario, in all, it takes to say what its failures mean.
const (
	// runsIfSteady is for sides that each do the same every time, and runsIfCostly for when each failure is a time-out or an exit.
	runsIfSteady = 6
	runsIfCostly = 3
	// leastToClear and mostRuns bound a scenario whose results are mixed.
	leastToClear = 30
	runsIfLone   = 80
	mostRuns     = 240
)

const (
	// falseAlarms is how often chance may pass for a fault: in one scenario, and in all of an eval's together.
	// The test is made after every run, so the first is half of what a single look would need.
	falseAlarms, falseAlarmsInAll = 0.0005, 0.01
	// addedRate is the share of good runs that a fault must spoil for a noisy baseline not to hide it.
	addedRate = 0.25
	// few failures of the change are enough, where the baseline has none of its own.
	few = 4
)

// Failures counts a scenario's runs. Both sides get the same seed for a run, so only a run that one side alone fails tells them apart.
type Failures struct {
	Runs int
	// Change and Baseline count the runs that failed on that side alone.
	Change, Baseline, Both int
	// Costly is true if one of them was a time-out or an exit.
	Costly bool
}

// Add counts a run, given whether it failed on each side.
func (f *Failures) Add(onChange, onBaseline bool) {
	switch f.Runs++; {
	case onChange && onBaseline:
		f.Both++
	case onChange:
		f.Change++
	case onBaseline:
		f.Baseline++
	}
}

// OnChange counts the runs that failed on the change.
func (f Failures) OnChange() int { return f.Change + f.Both }

// OnBaseline counts the runs that failed on the baseline.
func (f Failures) OnBaseline() int { return f.Baseline + f.Both }

// Worse reports whether the change fails more often than chance explains, in one of so many scenarios.
func (f Failures) Worse(scenarios int) bool {
	if f.Change == f.Runs && f.Runs >= runsIfCostly {
		return true
	}
	return OfExcess(f.Change, f.Baseline) < min(falseAlarms, falseAlarmsInAll/float64(scenarios))
}

// Settled reports whether the runs show that the change is worse, or that it is not much worse.
func (f Failures) Settled(scenarios int) bool {
	return f.Change == 0 || f.Runs >= mostRuns || f.Worse(scenarios) || f.cleared()
}

// cleared reports whether the change's excess of failures, plus two standard deviations, is short of what a fault would add.
func (f Failures) cleared() bool {
	excess := float64(f.Change-f.Baseline) + 2*math.Sqrt(float64(f.Change+f.Baseline))
	return f.Runs >= leastToClear && f.OnChange() < f.Runs && excess < addedRate*float64(f.Runs-f.OnBaseline())
}

// Need is how much another run is wanted.
type Need int

// The needs.
const (
	NoRun Need = iota
	// RunIfCheap could show a rare fault.
	RunIfCheap
	// Run is needed for an answer.
	Run
)

// Need says whether the scenario should run again.
func (f Failures) Need(scenarios int) Need {
	steady := f.Change == f.Runs || f.OnBaseline() == f.Runs && f.Both > 0
	switch {
	case steady && f.Runs < runsIfCostly, steady && f.Runs < runsIfSteady && !f.Costly, !f.Settled(scenarios):
		return Run
	// A baseline that fails most runs can fail a few in a row, and a change that never passes would then be excused.
	case steady && f.Runs < runsIfSteady, f.Both == f.Runs && f.Runs < leastToClear && !f.Costly:
		return RunIfCheap
	case f.Change == 0, f.Baseline > 0, f.Worse(scenarios), f.Runs >= mostRuns, f.Runs >= runsIfLone && f.Change == 1:
		return NoRun
	}
	return RunIfCheap
}

// WorseInAll reports whether the change fails more often than chance explains, over scenarios that are each too close to call.
func WorseInAll(change, baseline int) bool {
	return baseline == 0 && change >= few || OfExcess(change, baseline) < falseAlarms
}

// ReturnsToConfirm is how often a failure must come back, at the same place after a fresh start and on the
// change alone, for that not to be the scenario's usual flakiness. suspects counts the eval's failures that are tried so.
func (f Failures) ReturnsToConfirm(suspects int) int {
	// However flaky both sides are, one fails alone in a quarter of the runs at most.
	rate := min(float64(max(f.OnChange(), f.OnBaseline()))/float64(f.Runs), 0.25)
	return min(int(math.Ceil(math.Log(falseAlarms/float64(suspects))/math.Log(rate))), runsIfSteady)
}
