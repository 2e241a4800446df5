package mutation

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/mutation/fault"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
)

// hunksOf divides a file's changed lines that ran. Hunks that can take no fault are left out.
func hunksOf(f editedFile, renamed map[renaming]bool, reached probe.Reached, unrun []decide.Lines) (all []*hunk) {
	if _, loaded := reached[f.Path]; !loaded {
		return nil
	}
	file := changedFile{f, fault.In(f.Source, f.Content), reached, rewrittenBounds(f.old, f.Source), renamed}
	for _, run := range f.Hunks {
		ran := thatRan(f.File, run.Lines, unrun)
		if f.Source.ByLine && len(ran) > 0 {
			all = append(all, &hunk{path: f.Path, lines: ran, unreadable: true})
		}
		all = append(all, file.divide(ran)...)
	}
	return slices.DeleteFunc(all, func(h *hunk) bool { return len(h.mutants) == 0 && !h.unreadable })
}

func thatRan(f changed.File, lines []changed.Line, unrun []decide.Lines) []changed.Line {
	return slices.DeleteFunc(slices.Clone(lines), func(l changed.Line) bool {
		return slices.ContainsFunc(unrun, func(u decide.Lines) bool {
			return u.File == f.Path && (u.Side == decide.OnBaseline) == f.OnBaseline && u.Line <= l.Number && l.Number <= u.EndLine
		})
	})
}

// changedFile is one with its faults, and what ran of it.
type changedFile struct {
	editedFile
	faults  *fault.File
	reached probe.Reached
	// bounds are its comparisons that stand where the baseline has others.
	bounds  []comparison
	renamed map[renaming]bool
}

// divide splits one run of changed lines.
func (f changedFile) divide(lines []changed.Line) (all []*hunk) {
	var units []*source.Unit
	linesOf := map[*source.Unit][]changed.Line{}
	for _, line := range lines {
		for _, u := range line.Units {
			if linesOf[u] = append(linesOf[u], line); len(linesOf[u]) == 1 {
				units = append(units, u)
			}
		}
	}
	isNew := func(u *source.Unit) bool { return linesOf[u] != nil && f.Edits[u] == nil }
	// Edited tokens that a refactoring leaves alone have to be noticed by themselves, whatever else is noticed beside them.
	bodies := map[*source.Unit]*hunk{}
	for _, u := range slices.DeleteFunc(units, func(u *source.Unit) bool { return f.onlyRenames(u, f.renamed) }) {
		undone, nothingElse := f.undone(u, linesOf[u])
		for _, m := range f.mayBeUnintended(u, linesOf[u]) {
			if !slices.ContainsFunc(undone, func(other mutant) bool { return other.Diff() == m.Diff() }) {
				undone = append(undone, m)
			}
		}
		for _, m := range undone {
			all = append(all, &hunk{path: f.Path, lines: linesOf[u], text: u.Text + m.Diff(), mutants: []mutant{m}})
		}
		if nothingElse {
			continue
		}
		body := u
		for body != nil && (!isNew(body) || body == u && u.Kind != source.Function) {
			body = body.Parent
		}
		if bodies[body] == nil {
			bodies[body] = &hunk{path: f.Path, isNewBranch: body != nil}
			for outer := body; outer != nil; outer = outer.Parent {
				bodies[body].isNewBranch = bodies[body].isNewBranch && (outer.Kind != source.Function || !isNew(outer))
			}
			all = append(all, bodies[body])
		}
		h := bodies[body]
		h.lines, h.text, h.mutants = append(h.lines, linesOf[u]...), h.text+u.Text+"\n", append(h.mutants, f.mutantsOf(u, linesOf[u])...)
	}
	return all
}

func (f changedFile) mutantOf(found fault.Fault) mutant {
	u := found.Unit
	m := mutant{Fault: found, path: f.Path, at: spotOf(f.Path, u, f.reached)}
	definesFunction := strings.Contains(u.Text, " => ") || strings.Contains(u.Text, " lambda ")
	m.inNewFunction = u.Outer() && len(u.Children) == 0 && definesFunction && f.Edits[u] == nil
	return m
}

func isOn(found fault.Fault, lines []changed.Line) bool {
	first, last := found.Line(), found.Unit.Tokens[found.To-1].Line
	return slices.ContainsFunc(lines, func(l changed.Line) bool { return first <= l.Number && l.Number <= last })
}

// undone returns the faults that undo edits of a unit's constants and operators, unless the unit was also rewritten in other ways.
func (f changedFile) undone(u *source.Unit, lines []changed.Line) (mutants []mutant, nothingElse bool) {
	replaced := 0
	for _, r := range f.Edits[u] {
		if len(r.Old) != r.To-r.From {
			return nil, false
		}
		for i, old := range r.Old {
			if found, ok := f.faults.Undoing(u, r.From+i, old); ok && isOn(found, lines) {
				mutants = append(mutants, f.mutantOf(found))
			}
			replaced++
		}
	}
	return mutants, replaced > 0 && len(mutants) == replaced
}

// mayBeUnintended returns the faults for a unit's other edits that are seldom a refactoring: one that only adds or removes
// something, one that takes another value, a comparison that is rewritten, and errors that are suppressed.
func (f changedFile) mayBeUnintended(u *source.Unit, lines []changed.Line) (mutants []mutant) {
	if edits := f.Edits[u]; fault.AddsOrRemoves(u, edits) && !f.onlyMoves(u) || f.swapsNames(u) {
		if found, ok := f.faults.UndoingAll(u, edits); ok && isOn(found, lines) {
			return []mutant{f.mutantOf(found)}
		}
	}
	for _, m := range f.mutantsOf(u, lines) {
		c, compares := comparisonAt(u, m.From)
		if compares && m.Kind == fault.Bound && !m.outside && slices.Contains(f.bounds, c) || m.Kind == fault.Unsuppressed {
			mutants = append(mutants, m)
		}
	}
	return mutants
}

// mutantsOf returns the faults on a unit's changed lines. If the change only added to it, or replaced text and numbers,
// they are those in the new part, where that has any: to notice a fault in the old part says nothing of the new.
func (f changedFile) mutantsOf(u *source.Unit, lines []changed.Line) (mutants []mutant) {
	edits := f.Edits[u]
	for _, found := range f.faults.Of(u) {
		if m := f.mutantOf(found); isOn(found, lines) {
			holdsIt := func(r changed.Replacement) bool { return r.From <= m.From && m.To <= r.To }
			m.outside = edits != nil && !slices.ContainsFunc(edits, holdsIt)
			mutants = append(mutants, m)
		}
	}
	rewritten := slices.ContainsFunc(edits, func(r changed.Replacement) bool { return len(source.Words(r.Old)) > 0 })
	if inside := slices.DeleteFunc(slices.Clone(mutants), func(m mutant) bool { return m.outside }); len(inside) > 0 && !rewritten {
		return inside
	}
	return mutants
}
