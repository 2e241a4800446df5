package mutation

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/mutation/fault"
)

// byPlainness lists the kinds of fault, first those that are least likely to leave a program's meaning as it was.
var byPlainness = []fault.Kind{
	fault.Undone, fault.Negated, fault.Operator, fault.Constant, fault.Emptied, fault.Dropped, fault.Altered, fault.Text, fault.Bound,
	fault.Unsuppressed,
}

// lot returns a number that only the holder of the key can foresee. Without a key, anyone can.
func lot(key *keys.Identity, parts ...string) []byte {
	if key != nil {
		return key.Hash("mutants", parts...)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return sum[:]
}

// draw puts a hunk's mutants in order: those in what changed, fine before coarse, one of each kind before a second of any.
// The rest is by lot, and depends on nothing but the key and the hunk's own text.
func (h *hunk) draw(key *keys.Identity) {
	type drawn struct {
		mutant
		lot   []byte
		round int
	}
	all, whole := make([]drawn, len(h.mutants)), fmt.Sprintf("%x", lot(key, string(h.text)))
	for i, m := range h.mutants {
		all[i] = drawn{mutant: m, lot: lot(key, whole, fmt.Sprint(i))}
	}
	slices.SortFunc(all, func(a, b drawn) int { return bytes.Compare(a.lot, b.lot) })
	counts := map[[3]int]int{}
	rank := func(m drawn) [3]int {
		return [3]int{oneIf(m.outside), oneIf(m.Coarse), slices.Index(byPlainness, m.Kind)}
	}
	for i, m := range all {
		all[i].round = counts[rank(m)]
		counts[rank(m)]++
	}
	slices.SortStableFunc(all, func(a, b drawn) int {
		first, second := rank(a), rank(b)
		return cmp.Or(slices.Compare(first[:2], second[:2]), cmp.Compare(a.round, b.round), cmp.Compare(first[2], second[2]))
	})
	for i, m := range all {
		h.mutants[i] = m.mutant
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// hunks lists all that the change has, in an order that is drawn too, as the mutants may not be enough for all.
func (s *session) hunks(ctx context.Context) (all []*hunk, _ error) {
	m, key := s.eval.Measures.PR, s.eval.Given.Identity
	if s.eval.Result.Coverage == nil {
		return nil, nil
	}
	if m == nil {
		return s.deletedHunks(), nil
	}
	old, err := s.eval.Given.Trees.Baseline.Read(ctx, slices.Collect(maps.Keys(s.side.sources)), maxFile)
	if err != nil {
		return nil, check.Transient{Err: err}
	}
	byScenarios := m.ReachedBy(func(id string) bool { return !m.Discounted[id] && !m.Own[id] })
	reached := m.ReachedBy(func(id string) bool { return !m.Discounted[id] })
	for _, command := range s.eval.Suites {
		reached.Add(command.Trace.All())
	}
	var files []editedFile
	for _, f := range m.Files {
		if s.side.sources[f.Path] != nil {
			files = append(files, newEditedFile(f, old[f.Path]))
		}
	}
	// The mutants of a unit share their spot, and a table may have thousands.
	known := map[*source.Unit]bool{}
	ranByOthers := func(m mutant) bool {
		if _, asked := known[m.Unit]; !asked {
			known[m.Unit] = (m.at.isIn(byScenarios) || s.ranByOldTests(m.at)) && (!m.inNewFunction || len(s.tests.touched) == 0)
		}
		return known[m.Unit]
	}
	lots, renamed := map[*hunk][]byte{}, renamings(files)
	for _, f := range files {
		for _, h := range hunksOf(f, renamed, reached, m.Unrun[f.Path]) {
			h.draw(key)
			h.onlyOwnTests = !slices.ContainsFunc(h.mutants, ranByOthers)
			all, lots[h] = append(all, h), lot(key, string(h.text))
		}
	}
	slices.SortStableFunc(all, func(a, b *hunk) int { return bytes.Compare(lots[a], lots[b]) })
	return append(all, s.deletedHunks()...), nil
}

// ranByOldTests reports whether a test surely reached a spot whose file the change leaves alone.
func (s *session) ranByOldTests(at spot) bool {
	for _, command := range s.eval.Suites {
		for test, reached := range command.Trace {
			isOwn := func(edited string) bool {
				return test.Path == "" || test.Path == edited || test.Path == path.Dir(edited)
			}
			if at.isIn(reached) && !slices.ContainsFunc(s.tests.touched, isOwn) {
				return true
			}
		}
	}
	return false
}
