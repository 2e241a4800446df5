package mutation

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/mutation/fault"
)

// changedUnit is a statement or a declaration with its changed lines, in their order.
type changedUnit struct {
	file  changedFile
	unit  *source.Unit
	lines []changed.Line
	// edits is nil if the unit is new.
	edits []changed.Replacement
	// blank holds what all its mutants share.
	blank mutant
}

func (f changedFile) changedUnit(u *source.Unit, lines []changed.Line) changedUnit {
	blank := mutant{path: f.Path, at: spotOf(f.Path, u, f.reached)}
	definesFunction := strings.Contains(u.Text, " => ") || strings.Contains(u.Text, " lambda ")
	blank.inNewFunction = u.Outer() && len(u.Children) == 0 && definesFunction && f.Edits[u] == nil
	return changedUnit{file: f, unit: u, lines: lines, edits: f.Edits[u], blank: blank}
}

func (c changedUnit) mutantOf(found fault.Fault) mutant {
	m := c.blank
	m.Fault = found
	return m
}

// linesOf returns the changed lines that a fault is on.
func (c changedUnit) linesOf(found fault.Fault) []changed.Line {
	index := func(number int) int {
		i, _ := slices.BinarySearchFunc(c.lines, number, func(l changed.Line, number int) int { return l.Number - number })
		return i
	}
	from := index(found.Line())
	return c.lines[from:max(from, index(c.unit.Tokens[found.To-1].Line+1))]
}

func (c changedUnit) isOnChangedLine(found fault.Fault) bool { return len(c.linesOf(found)) > 0 }

// editHunks returns a hunk for each edit that is seldom a refactoring. It has to be noticed by itself, whatever is noticed beside it.
func (c changedUnit) editHunks() (hunks []*hunk, nothingElse bool) {
	undone, nothingElse := c.undone()
	whole, listed := decide.Digest(c.unit.Text), map[string]bool{}
	for i, m := range slices.Concat(undone, c.mayBeUnintended()) {
		if diff := m.Diff(); i < len(undone) || !listed[diff] {
			listed[diff] = true
			hunks = append(hunks, &hunk{path: m.path, lines: c.linesOf(m.Fault), text: []byte(whole + diff), mutants: []mutant{m}})
		}
	}
	return hunks, nothingElse
}

// undone returns the faults that undo edits of constants and operators, unless the unit was also rewritten in other ways.
func (c changedUnit) undone() (mutants []mutant, nothingElse bool) {
	replaced := 0
	for _, r := range c.edits {
		if len(r.Old) != r.To-r.From {
			return nil, false
		}
		for i, old := range r.Old {
			if found, ok := c.file.faults.Undoing(c.unit, r.From+i, old); ok && c.isOnChangedLine(found) {
				mutants = append(mutants, c.mutantOf(found))
			}
			replaced++
		}
	}
	return mutants, replaced > 0 && len(mutants) == replaced
}

// mayBeUnintended returns the faults for the other edits that are seldom a refactoring: one that only adds or removes
// something, one that takes another value, a comparison that is rewritten, and errors that are suppressed.
func (c changedUnit) mayBeUnintended() (mutants []mutant) {
	f, u := c.file, c.unit
	if fault.AddsOrRemoves(u, c.edits) && !f.onlyMoves(u) || f.swapsNames(u) {
		if found, ok := f.faults.UndoingAll(u, c.edits); ok && c.isOnChangedLine(found) {
			return []mutant{c.mutantOf(found)}
		}
	}
	for _, m := range c.mutants() {
		bound, compares := comparisonAt(u, m.From)
		if compares && m.Kind == fault.Bound && !m.outside && slices.Contains(f.bounds, bound) || m.Kind == fault.Unsuppressed {
			mutants = append(mutants, m)
		}
	}
	return mutants
}

// mutants returns the faults on the changed lines. If the change only added to the unit, or replaced text and numbers,
// they are those in the new part, where that has any: to notice a fault in the old part says nothing of the new.
func (c changedUnit) mutants() (mutants []mutant) {
	for _, found := range c.file.faults.Of(c.unit) {
		if m := c.mutantOf(found); c.isOnChangedLine(found) {
			m.outside = c.isOutside(found)
			mutants = append(mutants, m)
		}
	}
	rewritten := slices.ContainsFunc(c.edits, func(r changed.Replacement) bool { return len(source.Words(r.Old)) > 0 })
	if inside := slices.DeleteFunc(slices.Clone(mutants), func(m mutant) bool { return m.outside }); len(inside) > 0 && !rewritten {
		return inside
	}
	return mutants
}

// isOutside reports whether a fault replaces more than the change did. A function that is added to a table, as
// a route is, cuts the table in two: the old entries are then in its header, or in a new unit that follows it.
func (c changedUnit) isOutside(found fault.Fault) bool {
	if c.edits != nil {
		return !c.isInOneEdit(found)
	}
	return (c.unit.Kind == source.Function && len(c.lines) > 1 || c.unit.Continues) && c.file.kept[found.Line()]
}

func (c changedUnit) isInOneEdit(found fault.Fault) bool {
	i, _ := slices.BinarySearchFunc(c.edits, found.To, func(r changed.Replacement, end int) int { return r.To - end })
	return i < len(c.edits) && c.edits[i].From <= found.From
}
