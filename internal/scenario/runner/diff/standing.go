package diff

import (
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
)

const (
	// runsToConfirm is how many runs must all show a change. A coin that each request tosses then passes for one
	// about once in two million evals.
	runsToConfirm = 11
	maxRuns       = 40
	maxStarts     = 8

	// A difference that only some runs show is reported below the first chance of its being luck, and settled below the second.
	likely, certain = 0.01, 0.001
	// startsToConfirmFirstRun is how many starts must all show a difference in their first run.
	startsToConfirmFirstRun = 4
)

// proof is how many starts must show a change.
type proof int

const (
	// ofAddition needs no restart, as a false one stops nothing by default.
	ofAddition proof = 1
	// ofStructure is for a status, a type or a field's presence, which a service seldom draws as it starts.
	ofStructure proof = 3
	// ofValue is for values and their order. A coin that each start tosses then passes for a change once in 32,768 evals.
	ofValue proof = maxStarts
)

// standing is what the runs so far say of a difference. The zero value dismisses it.
type standing struct {
	// holds is true if it is to be reported, should no more evidence come.
	holds bool
	needs Evidence
}

func (s standing) dismissed() bool { return s == standing{} }

// worth drops the wish for a start if the difference is only an addition.
func (s standing) worth(kind Kind) standing {
	if kind == Additive && s.needs == AnotherStart {
		s.needs = Enough
	}
	return s
}

// progress is how much evidence a scenario has had.
type progress struct {
	runs, starts int
	restartable  bool
}

// more asks for the cheapest evidence that is left.
func (p progress) more() Evidence {
	if p.starts == 1 && p.runs < maxRuns {
		return MoreRuns
	}
	return p.restartUnless(false)
}

func (p progress) restartUnless(enough bool) Evidence {
	if enough || !p.restartable || p.starts >= maxStarts {
		return Enough
	}
	return AnotherStart
}

// tally counts the pairs in which the change departs from the baseline.
type tally struct {
	pairs, departed int
	// against counts those in which the baseline alone departs from its usual reply.
	against int
	// starts counts the starts with a pair; cleanStarts those with no departure; and mixedStarts those with some, but not only those.
	starts, cleanStarts, mixedStarts int
	// firstRuns counts the starts' first runs, and firstDeparted those that depart.
	firstRuns, firstDeparted int
}

func count(t turn, departs func(i int) bool) (n tally) {
	var all, departed [maxStarts]int
	for i, p := range t {
		start := min(p.start, maxStarts-1)
		all[start]++
		if p.number == 0 {
			n.firstRuns++
		}
		if departs(i) {
			departed[start]++
			n.departed++
			if p.number == 0 {
				n.firstDeparted++
			}
		}
	}
	n.pairs = len(t)
	for start, pairs := range all {
		if pairs == 0 {
			continue
		}
		n.starts++
		if departed[start] == 0 {
			n.cleanStarts++
		} else if departed[start] < pairs {
			n.mixedStarts++
		}
	}
	return n
}

// weigh judges a departure from what the baseline holds steady.
func (p progress) weigh(n tally, wanted proof) standing {
	switch {
	case n.departed == 0:
		return standing{}
	case n.departed == n.pairs:
		return p.inEveryRun(n, wanted)
	case n.mixedStarts == 0: // each start has drawn its own value
		return standing{}
	}
	some, first := p.inSomeRuns(n, wanted), p.inFirstRuns(n, wanted)
	return standing{some.holds || first.holds, some.needs.and(first.needs)}
}

func (p progress) inEveryRun(n tally, wanted proof) standing {
	// Few runs send the later requests of a loop that polls.
	rare := 2*n.pairs < p.runs
	switch {
	case n.pairs >= runsToConfirm:
		return standing{true, p.restartUnless(n.starts >= int(wanted))}
	case rare && p.runs >= maxRuns:
		return standing{}
	}
	return standing{!rare && (n.pairs > 1 || wanted != ofValue), p.more()} // one run alone shows no value to be noise
}

func (p progress) inSomeRuns(n tally, wanted proof) standing {
	// The runs go on while they fit a fault in about a fifth of them: one departure is given up after 19 runs, and four after 40.
	excess := n.departed - n.against
	plausible := excess > 0 && 7*excess > n.pairs-12
	switch luck := chance.OfExcess(n.departed, n.against); {
	case 2*n.cleanStarts >= n.starts:
		return standing{}
	case luck < certain:
		return standing{true, p.restartUnless(n.starts >= int(wanted))}
	case plausible:
		return standing{luck < likely, p.more()}
	}
	return standing{}
}

func (p progress) inFirstRuns(n tally, wanted proof) standing {
	if n.firstRuns == 0 || n.firstDeparted < n.firstRuns {
		return standing{}
	}
	return standing{n.firstRuns > 2, p.restartUnless(n.firstRuns >= max(startsToConfirmFirstRun, int(wanted)))}
}

// reading is what each side of one pair holds of a value.
type reading struct {
	was, now uint64
	// departs is false for a difference that is judged elsewhere, or that is plainly random.
	departs bool
}

func (r reading) isDeparture() bool { return r.departs }

// replayed judges a value that varies between the baseline's runs, but perhaps not by chance: it may follow from the run's random
// values, or be another in a start's first run. It has changed if each start repeats each side's own values. The result's index is
// of a pair that shows the change.
func (s *scenario) replayed(t turn, readings []reading) (_ standing, index int) {
	const runsToSuspect = 5
	index = slices.IndexFunc(readings, reading.isDeparture)
	if index < 0 || !s.restartable {
		return standing{}, 0
	}
	byNumber, warm, repeats := map[int]reading{}, map[uint64]bool{}, 0
	for i, r := range readings {
		if earlier, seen := byNumber[t[i].number]; seen && earlier != r {
			return standing{}, 0
		}
		byNumber[t[i].number] = r
		if t[i].number > 0 {
			warm[r.was] = true
		}
		if t[i].number == t[index].number {
			repeats++
		}
	}
	switch {
	case !s.seeded && len(warm) > 1, 2*repeats <= s.starts:
		return standing{}, 0
	case s.starts == 1 && s.runs < runsToSuspect:
		return standing{needs: MoreRuns}, index
	}
	return standing{repeats > 2, s.restartUnless(false)}, index
}
