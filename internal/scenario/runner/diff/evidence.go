package diff

import "slices"

// Run is what one side was asked and answered in one passing run of a scenario.
type Run struct {
	// Start counts how often the side had been started afresh before the run.
	Start int
	// Number gives the run's random values. It counts from 0 again in each start.
	Number    int
	Exchanges []Exchange
}

// Size is about how many bytes the run holds.
func (r Run) Size() (size int) {
	for _, e := range r.Exchanges {
		size += len(e.Body) + len(e.Endpoint)
	}
	return size
}

// Evidence is what a comparison still needs before its changes can be told from chance.
type Evidence int

// The kinds of evidence.
const (
	Enough Evidence = iota
	// MoreRuns asks for one more run on each side, as they are.
	MoreRuns
	// AnotherStart asks for the same runs again, once both sides have been started afresh.
	AnotherStart
)

// runsToConfirm is how many runs a side must agree on a change. A field that is
// a coin toss then passes for one about once in two million evals.
const runsToConfirm = 11

// Weigh compares runs that are paired by their index. Its changes are the ones to report if no more evidence can be had.
func (c Comparer) Weigh(baseline, change []Run) ([]Change, Evidence) {
	exchanges := func(runs []Run) (all [][]Exchange) {
		for run := range slices.Values(runs) {
			all = append(all, run.Exchanges)
		}
		return all
	}
	found := c.Compare(exchanges(baseline), exchanges(change))
	switch {
	case len(found) == 0 || len(change) >= runsToConfirm:
		return found, Enough
	case len(change) == 1:
		return nil, MoreRuns // one run alone shows no noise
	}
	return found, MoreRuns
}
