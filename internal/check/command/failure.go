package command

import (
	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
)

// How many runs it takes to believe that a test does the same every time. However flaky a test is on both
// sides, it fails leastRuns times on one and passes as often on the other in 1 case of 64 at most; for steadyRuns, in 1 of 4,096.
const (
	leastRuns  = 3
	steadyRuns = 6
	// loneRuns is how far spare time is spent on a test that has failed once.
	loneRuns = 10
)

// failure counts the runs of a subject that has failed on the change.
type failure struct {
	change, baseline result.Runs
	// suspects is how many subjects have failed on the change, as each is a chance of a false alarm.
	suspects int
	// noisy is true if some test has both passed and failed on the baseline, as on a busy machine.
	noisy bool
	// quick is true if the spare time has room for enough runs to compare two rates.
	quick bool
}

// need says how much another run of each version is wanted.
type need struct{ change, baseline chance.Need }

func always(runs result.Runs) bool { return runs.Total > 0 && runs.Failed == runs.Total }

// toConfirm is the need for one more run that does as all before it did.
func toConfirm(runs result.Runs) chance.Need {
	switch {
	case runs.Total < leastRuns:
		return chance.Run
	case runs.Total < steadyRuns:
		return chance.RunIfCheap
	}
	return chance.NoRun
}

func (f failure) need() need {
	switch {
	case always(f.baseline):
		return need{baseline: toConfirm(f.baseline)} // an excuse is confirmed as a failure is
	case always(f.change) && (f.change.Total < leastRuns || f.baseline.Total == 0):
		return need{change: toConfirm(f.change)}
	case always(f.change) && f.baseline.Failed == 0:
		return need{toConfirm(f.change), toConfirm(f.baseline)}
	case f.change.Total < leastRuns && f.baseline.Failed == 0:
		return need{change: chance.Run}
	case f.change.Failed == 1 && f.change.Total >= loneRuns, f.settled():
		return need{}
	case f.shared(), f.noisy && 2*f.change.Failed <= f.change.Total:
		if !f.quick {
			return need{}
		}
		return f.inStep(chance.RunIfCheap)
	case f.change.Failed == 1 && !always(f.change):
		return need{change: chance.RunIfCheap}
	}
	return f.inStep(chance.Run)
}

// inStep keeps the two versions at the same number of runs, so that their failures can be compared.
func (f failure) inStep(how chance.Need) need {
	if f.baseline.Total > 0 && f.baseline.Total < f.change.Total {
		return need{baseline: how}
	}
	return need{change: how}
}

// shared reports whether it has both passed and failed on each side.
func (f failure) shared() bool {
	return f.baseline.Failed > 0 && !always(f.baseline) && !always(f.change)
}

// rates counts a new test as one that the baseline never fails. even is false until the baseline has had as many runs.
func (f failure) rates() (_ chance.Failures, even bool) {
	// With one more run, to fail them all is not enough by itself: here the baseline may fail nearly as many.
	rates := chance.Failures{Runs: f.change.Total + 1, Change: f.change.Failed, Baseline: f.baseline.Failed}
	return rates, f.baseline.Total == 0 || f.baseline.Total >= f.change.Total
}

func (f failure) worse() bool {
	rates, even := f.rates()
	return even && rates.Worse(f.suspects)
}

func (f failure) settled() bool {
	rates, even := f.rates()
	return even && rates.Settled(f.suspects)
}

// outcome is what the runs so far add up to. Where a run that is needed could not be had, it is a new flake.
func (f failure) outcome() decide.Outcome {
	switch wanted := f.need(); {
	case wanted.change == chance.Run || wanted.baseline == chance.Run:
		return decide.NewlyFlaky
	case always(f.baseline):
		return decide.AlreadyFailing
	case always(f.change) && (f.baseline.Failed == 0 || f.worse()):
		return decide.Regressed
	case always(f.change) || f.worse():
		return decide.NewlyFlaky
	}
	return decide.Flaky
}
