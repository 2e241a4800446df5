package engine

import (
	"math/rand/v2"
	"slices"
)

// tape is the choices that generators make, each a number in which smaller is
// simpler. A case is shrunk by playing a smaller tape to the same generators, so
// map, filter and list need no shrinking of their own.
type tape struct {
	// random is nil when choices are played back. Past their end, every choice is 0.
	random *rand.Rand
	// favourEnds makes the ends of ranges likelier, since most faults are there.
	favourEnds bool
	choices    []uint64
	used       int
}

// choose returns a number from 0 to most.
func (t *tape) choose(most uint64) uint64 {
	return t.take(most, func() uint64 {
		if t.favourEnds && most > 1 && t.random.IntN(8) == 0 {
			return []uint64{0, 1, most - 1, most}[t.random.IntN(4)]
		}
		return t.random.Uint64N(most + 1)
	})
}

func (t *tape) take(most uint64, fresh func() uint64) uint64 {
	if t.used == len(t.choices) {
		next := uint64(0)
		if t.random != nil {
			next = fresh()
		}
		t.choices = append(t.choices, next)
	}
	t.choices[t.used] = min(t.choices[t.used], most)
	t.used++
	return t.choices[t.used-1]
}

// integer returns a number from low to high. The simplest is the one nearest to 0.
func (t *tape) integer(low, high int64) int64 {
	switch {
	case low >= 0:
		return low + int64(t.choose(uint64(high-low)))
	case high <= 0:
		return high - int64(t.choose(uint64(high-low)))
	case t.take(1, func() uint64 { return min(t.random.Uint64N(uint64(high-low+1))/uint64(high+1), 1) }) == 1:
		return -1 - int64(t.choose(uint64(-1-low)))
	}
	return int64(t.choose(uint64(high)))
}

// repeat calls item from least to most times. Each optional item has a choice of its
// own before it, so that cutting a piece out of the tape removes just that item.
func (t *tape) repeat(least, most int, item func()) {
	wanted := least
	if t.random != nil {
		wanted += int((&tape{random: t.random, favourEnds: t.favourEnds}).choose(uint64(most - least)))
	}
	for n := 0; n < most && (n < least || t.take(1, func() uint64 { return uint64(min(wanted-n, 1)) }) == 1); n++ {
		item()
	}
}

// shrink returns the smallest tape that it finds for which fails is true, while more allows it.
// fails returns the choices that were really used.
func shrink(best []uint64, more func() bool, fails func([]uint64) ([]uint64, bool)) []uint64 {
	try := func(candidate []uint64) bool {
		if !more() {
			return false
		}
		used, failed := fails(candidate)
		smaller := len(used) < len(best) || len(used) == len(best) && slices.Compare(used, best) < 0
		if failed && smaller {
			best = used
		}
		return failed && smaller
	}
	with := func(i int, choice uint64) []uint64 {
		candidate := slices.Clone(best)
		candidate[i] = choice
		return candidate
	}
	for before := []uint64(nil); !slices.Equal(before, best) && more(); {
		before = best
		for i := 0; i < len(best); i++ {
			if best[i] == 0 || try(with(i, 0)) {
				continue
			}
			for _, width := range []int{8, 4, 3, 2, 1} {
				for removed := true; removed && i+width <= len(best); {
					removed = try(slices.Delete(slices.Clone(best), i, i+width))
				}
			}
			for passes := uint64(0); i < len(best) && passes+1 < best[i] && more(); {
				if middle := passes + (best[i]-passes)/2; !try(with(i, middle)) {
					passes = middle
				}
			}
		}
	}
	return best
}
