package diff

import (
	"github.com/theory/jsonpath"

	"github.com/sigil-ci/sigil-ci/internal/base/clip"
)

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
	for i := range r.Exchanges {
		size += r.Exchanges[i].size()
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

// And returns what to ask for first. Runs are cheaper than a start, and may make it needless.
func (e Evidence) And(other Evidence) Evidence {
	if e == Enough || other == MoreRuns {
		return other
	}
	return e
}

// Comparer holds a job's settings.
type Comparer struct {
	Ignore []*jsonpath.Path
	// IgnoreFields are headers and cookies, named as in [Change.Field].
	IgnoreFields []string
	// Hide masks the secrets in a text.
	Hide func(text string) string
	// Restartable is false if the sides cannot be started afresh.
	Restartable bool
	// OnlyUnexpected leaves out the kinds of change that can be expected.
	OnlyUnexpected bool
}

// maxShown bounds each piece of the service's text in a message, in bytes.
const maxShown = 80

func (c Comparer) show(text string) string { return validText(clip.Text(c.Hide(text), maxShown)) }

// Weigh compares runs that are paired by their index. Its changes are the ones to report if no more evidence can be had.
func (c Comparer) Weigh(baseline, change []Run) ([]Change, Evidence) {
	s := scenario{Comparer: c, baseline: baseline, progress: progress{runs: len(change), restartable: c.Restartable}}
	for _, run := range change {
		s.starts = max(s.starts, run.Start+1)
	}
	var changes []Change
	needs := Enough
	for _, t := range turns(baseline, change) {
		s.seeded = s.seeded || t.seeded()
		for _, found := range s.compare(t) {
			if c.OnlyUnexpected && found.Kind.CanBeExpected() {
				continue
			}
			if needs = needs.And(found.needs); found.holds {
				found.Endpoint, found.Request = c.show(t.endpoint()), c.Command(found.example)
				changes = append(changes, found.Change)
			}
		}
	}
	return bounded(changes), needs
}

// scenario is one call of Weigh.
type scenario struct {
	Comparer
	progress
	baseline []Run
	// seeded is true from the first request that the run's random values have shaped.
	seeded bool
}

// candidate is a difference that may yet turn out to be chance.
type candidate struct {
	Change
	standing
	// example is an exchange of the change that shows it.
	example *Exchange
}
