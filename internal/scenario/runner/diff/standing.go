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
	// MaxStarts bounds the starts of the sides that a comparison uses, with the first.
	MaxStarts = 8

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
	ofValue proof = MaxStarts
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
	// sparse is true of calls to stubs, which few runs may have: one in the background, or one that fills a cache.
	sparse bool
}

// more asks for the cheapest evidence that is left.
func (p progress) more() Evidence {
	if p.starts == 1 && p.runs < maxRuns {
		return MoreRuns
	}
	return p.restartUnless(false)
}

func (p progress) restartUnless(enough bool) Evidence {
	if enough || !p.restartable || p.starts >= MaxStarts {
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
	var all, departed [MaxStarts]int
	for i, p := range t {
		start := min(p.start, MaxStarts-1)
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
	return standing{some.holds || first.holds, some.needs.And(first.needs)}
}

func (p progress) inEveryRun(n tally, wanted proof) standing {
	// Few runs send the later requests of a loop that polls.
	rare := 2*n.pairs < p.runs
	if rare && p.sparse {
		if n.firstRuns == n.pairs {
			return p.inFirstRuns(n, wanted)
		}
		rare = 8*n.pairs < p.runs
	}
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
	// Only another start can show it to be chance, so it holds until then, unless the baseline has such departures too.
	// An addition gets no further start.
	needs := p.restartUnless(n.firstRuns >= max(startsToConfirmFirstRun, int(wanted)))
	return standing{n.firstRuns > 2 || needs == AnotherStart && n.against == 0 && wanted != ofAddition, needs}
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
	// Before any start has repeated it, it looks like any random value, unless the sides agree in all runs but the first.
	onlyFirst := !slices.ContainsFunc(readings[1:], func(r reading) bool { return r.was != r.now })
	return standing{repeats > 1 || onlyFirst && len(readings) >= runsToSuspect, s.restartUnless(false)}, index
}

// drawnByStart judges a value that the baseline never varies, and that the change draws anew at each start, at times as the
// baseline has it. The result's index is of a pair in which the sides differ.
func (p progress) drawnByStart(t turn, readings []reading) (_ standing, index int) {
	// One other value is no evidence: a coin that each start tosses falls alike on the baseline once in 128 evals. With more, so
	// steady a baseline is far less likely.
	const leastValues, leastStarts = 2, 5
	drawn := map[int]uint64{}
	for i, r := range readings {
		if earlier, seen := drawn[t[i].start]; r.was != readings[0].was || r.now == 0 || seen && earlier != r.now {
			return standing{}, 0
		}
		drawn[t[i].start] = r.now
	}
	values, starts := map[uint64]bool{}, 0
	for _, value := range drawn {
		if value != readings[0].was {
			values[value] = true
			starts++
		}
	}
	if starts == 0 || starts == len(drawn) { // what differs after every start is judged with the reference
		return standing{}, 0
	}
	enoughWith := func(more int) bool {
		return len(values)+more >= leastValues && starts+more >= leastStarts && len(values)+starts+2*more >= MaxStarts
	}
	index = slices.IndexFunc(readings, func(r reading) bool { return r.was != r.now })
	return standing{enoughWith(0), p.restartUnless(!enoughWith(MaxStarts - p.starts))}, index
}
