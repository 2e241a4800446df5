package changed

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// pair is an item of the old list and one of the new, by their indexes.
type pair struct{ old, new int }

// alike is the likeness from which two lines are one line that was edited.
const alike = 0.5

// Pairing by likeness compares every old item of a hunk with every new one. A hunk that has more than maxCells of
// such comparisons, or more than cellsPerItem for each of its items, is simply deleted and added.
const (
	maxCells     = 250_000
	cellsPerItem = 250
)

// align pairs, in order, the items that are equal and then, between those, the ones that like scores above 0. like may be nil.
func align(before, after []string, like func(pair) float64) (pairs []pair) {
	score := func(p pair) float64 {
		switch {
		case before[p.old] == after[p.new]:
			return 1.01
		case like == nil:
			return 0
		}
		return like(p)
	}
	var from pair
	for _, to := range append(equalPairs(before, after), pair{len(before), len(after)}) {
		pairs, from = append(append(pairs, bestPairs(from, to, score)...), to), pair{to.old + 1, to.new + 1}
	}
	return pairs[:len(pairs)-1]
}

// equalPairs anchors on the items that each list has once, which takes n log n.
func equalPairs(before, after []string) (pairs []pair) {
	numbers := map[string]int{}
	numbered := func(items []string) (text []byte) {
		for _, item := range items {
			if numbers[item] == 0 {
				numbers[item] = len(numbers) + 1
			}
			text = append(strconv.AppendInt(text, int64(numbers[item]), 10), '\n')
		}
		return text
	}
	var at pair
	keepUntil := func(old int) {
		for ; at.old < old; at = (pair{at.old + 1, at.new + 1}) {
			pairs = append(pairs, at)
		}
	}
	_, hunks, _ := strings.Cut(string(diff.Diff("", numbered(before), "", numbered(after))), "+++ \n")
	for line := range strings.Lines(hunks) {
		switch line[0] {
		case '@':
			first, _ := strconv.Atoi(line[len("@@ -"):strings.IndexByte(line, ',')])
			keepUntil(first - 1)
		case ' ':
			keepUntil(at.old + 1)
		case '-':
			at.old++
		case '+':
			at.new++
		}
	}
	keepUntil(len(before))
	return pairs
}

// bestPairs returns the pairs between from and to that keep their order and have the greatest score in all.
func bestPairs(from, to pair, score func(pair) float64) (pairs []pair) {
	rows, columns := to.old-from.old, to.new-from.new
	if cells := rows * columns; cells == 0 || cells > min(maxCells, cellsPerItem*(rows+columns)) {
		return nil
	}
	best := make([]float64, (rows+1)*(columns+1))
	at := func(i, j int) *float64 { return &best[i*(columns+1)+j] }
	for i := rows - 1; i >= 0; i-- {
		for j := columns - 1; j >= 0; j-- {
			*at(i, j) = max(*at(i+1, j), *at(i, j+1), *at(i+1, j+1)+score(pair{from.old + i, from.new + j}))
		}
	}
	for i, j := 0, 0; i < rows && j < columns; {
		switch *at(i, j) {
		case *at(i+1, j):
			i++
		case *at(i, j+1):
			j++
		default:
			pairs, i, j = append(pairs, pair{from.old + i, from.new + j}), i+1, j+1
		}
	}
	return pairs
}

// bag is the first words of a line or a statement, sorted.
type bag []string

func bagOf(words []string) bag {
	return slices.Sorted(slices.Values(words[:min(len(words), 64)]))
}

// likeness is the share of two bags' words that they have in common.
func (a bag) likeness(b bag) float64 {
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch order := strings.Compare(a[i], b[j]); {
		case order < 0:
			i++
		case order > 0:
			j++
		default:
			shared, i, j = shared+1, i+1, j+1
		}
	}
	return 2 * float64(shared) / float64(max(1, len(a)+len(b)))
}

// pairAlike pairs, in any order, the items that have at least half their features in common.
func pairAlike(before, after [][]string) (pairs []pair) {
	// A feature that many have says little, and would make this quadratic.
	const common = 20
	distinct := func(features []string) []string { return slices.Compact(slices.Sorted(slices.Values(features))) }
	having, sizes := map[string][]int{}, make([]int, len(before))
	for i, features := range before {
		for _, feature := range distinct(features) {
			having[feature], sizes[i] = append(having[feature], i), sizes[i]+1
		}
	}
	shares := map[pair]float64{}
	for j, features := range after {
		features = distinct(features)
		for _, feature := range features {
			if holders := having[feature]; len(holders) <= common {
				for _, i := range holders {
					shares[pair{i, j}] += 2 / float64(sizes[i]+len(features))
				}
			}
		}
	}
	for p, share := range shares {
		if share > alike-1e-9 {
			pairs = append(pairs, p)
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int {
		return slices.Compare([]float64{-shares[a], float64(a.old), float64(a.new)}, []float64{-shares[b], float64(b.old), float64(b.new)})
	})
	oldTaken, newTaken := make([]bool, len(before)), make([]bool, len(after))
	return slices.DeleteFunc(pairs, func(p pair) bool {
		if oldTaken[p.old] || newTaken[p.new] {
			return true
		}
		oldTaken[p.old], newTaken[p.new] = true, true
		return false
	})
}
