package mutation

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/mutation/fault"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
)

// What a word counts for: in what a fault replaces, elsewhere on its line, and in the code or the test around it.
const (
	inFault  = 2.0
	onLine   = 1.0
	nearLine = 0.4
)

// coarseWeight is for the faults that tests often notice whatever they assert.
const coarseWeight = 0.4

// faultsPerUnit keeps one statement from taking all the mutants.
const faultsPerUnit = 2

// likelyFault is one that a lost line of a test may have been there to notice.
type likelyFault struct {
	mutant
	words words
	score float64
	// nearest is the lost line that is most like it.
	nearest testLine
}

// words gives the weight of each word of some code.
type words map[string]float64

var wordPattern = lazyregexp.New(`[A-Z]?[a-z]+|[A-Z]+|[0-9]+`)

// add splits names and strings into their words. A status counts by its name too, since code often spells it so.
func (w words) add(tokens []source.Token, weight float64) {
	for _, t := range tokens {
		text := t.Text
		if status, err := strconv.Atoi(text); err == nil {
			text += " " + http.StatusText(status)
		}
		for _, word := range wordPattern.FindAllString(text, -1) {
			word = strings.TrimSuffix(strings.ToLower(word), "s")
			w[word] = max(w[word], weight)
		}
	}
}

// addAround adds the heads of the units that one is in.
func (w words) addAround(u *source.Unit) {
	for u = u.Parent; u != nil; u = u.Parent {
		w.add(u.Tokens[:min(len(u.Tokens), 20)], nearLine)
	}
}

// likelyFaults ranks the faults in the code that the edited tests reached: by the rare words that they share with a
// lost line, and by how few other tests reached them.
func likelyFaults(lost []testLine, sources map[string][]byte, edited, all probe.Trace) (faults []likelyFault) {
	reached, counts, units := edited.All(), map[string]int{}, 0
	for _, path := range slices.Sorted(maps.Keys(reached)) {
		parsed := source.Parse(path, sources[path])
		file := fault.In(parsed, sources[path])
		for u := range parsed.Root.Inside() {
			own := words{}
			own.add(u.Tokens, onLine)
			for word := range own {
				counts[word]++
			}
			if units++; u.Outer() || (spot{path, u.Lines()}).isIn(reached) {
				faults = append(faults, faultsOf(file, u, spotOf(path, u, reached))...)
			}
		}
	}
	lostWords := wordsOfLines(lost)
	// Floats are added in one order, so that the ranking is the same each time.
	inOrder := make([][]string, len(lostWords))
	for j, theirs := range lostWords {
		inOrder[j] = slices.Sorted(maps.Keys(theirs))
	}
	shares := map[*source.Unit]float64{}
	for i := range faults {
		f := &faults[i]
		f.nearest = lost[0]
		for j, theirs := range lostWords {
			likeness := 0.0
			for _, word := range inOrder[j] {
				likeness += theirs[word] * f.words[word] * math.Log(float64(units+1)/float64(counts[word]+1))
			}
			if likeness > f.score {
				f.score, f.nearest = likeness, lost[j]
			}
		}
		if _, known := shares[f.Unit]; !known {
			shares[f.Unit] = countReaching(edited, f.at) / max(1, countReaching(all, f.at))
		}
		f.score = (1 + f.score) * (0.25 + shares[f.Unit])
		if f.Coarse {
			f.score *= coarseWeight
		}
	}
	slices.SortStableFunc(faults, func(a, b likelyFault) int { return cmp.Compare(b.score, a.score) })
	taken := map[*source.Unit]int{}
	return slices.DeleteFunc(faults, func(f likelyFault) bool {
		taken[f.Unit]++
		return taken[f.Unit] > faultsPerUnit
	})
}

func faultsOf(file *fault.File, u *source.Unit, at spot) (faults []likelyFault) {
	for _, found := range file.Of(u) {
		w := words{}
		w.addAround(u)
		if len(u.Children) > 0 {
			w.add(u.Children[0].Tokens, nearLine)
		}
		w.add(tokensOn(u, found.Line()), onLine)
		w.add(u.Tokens[found.From:min(found.To, found.From+3)], inFault)
		faults = append(faults, likelyFault{mutant: mutant{Fault: found, path: at.path, at: at}, words: w})
	}
	return faults
}

func tokensOn(u *source.Unit, line int) []source.Token {
	start := func(line int) int {
		i, _ := slices.BinarySearchFunc(u.Tokens, line, func(t source.Token, line int) int { return t.Line - line })
		return i
	}
	return u.Tokens[start(line):start(line+1)]
}

// maxLostLines bounds the lines that faults are compared with.
const maxLostLines = 200

func wordsOfLines(lost []testLine) (all []words) {
	for _, line := range lost[:min(len(lost), maxLostLines)] {
		w := words{}
		w.addAround(line.unit)
		w.add(line.tokens, onLine)
		all = append(all, w)
	}
	return all
}

func countReaching(trace probe.Trace, at spot) (count float64) {
	for _, reached := range trace {
		if at.isIn(reached) {
			count++
		}
	}
	return count
}
