package mutation

import (
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/mutation/fault"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
)

// hunksOf divides a file's changed lines that ran. Hunks that can take no fault are left out.
func hunksOf(f editedFile, renamed map[renaming]bool, reached probe.Reached, unrun map[int]bool) (all []*hunk) {
	if _, loaded := reached[f.Path]; !loaded {
		return nil
	}
	file := changedFile{f, fault.In(f.Source, f.Content), reached, rewrittenBounds(f.old, f.Source), renamed}
	for _, run := range f.Hunks {
		ran := thatRan(run.Lines, unrun)
		if f.Source.ByLine && len(ran) > 0 {
			all = append(all, &hunk{path: f.Path, lines: ran, unreadable: true})
		}
		all = append(all, file.divide(ran)...)
	}
	return slices.DeleteFunc(all, func(h *hunk) bool { return len(h.mutants) == 0 && !h.unreadable })
}

func thatRan(lines []changed.Line, unrun map[int]bool) []changed.Line {
	return slices.DeleteFunc(slices.Clone(lines), func(l changed.Line) bool { return unrun[l.Number] })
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
	linesOf := map[*source.Unit][]changed.Line{}
	for _, line := range lines {
		for _, u := range line.Units {
			linesOf[u] = append(linesOf[u], line)
		}
	}
	isNew := func(u *source.Unit) bool { return linesOf[u] != nil && f.Edits[u] == nil }
	bodies := map[*source.Unit]*hunk{}
	for _, u := range changed.UnitsOn(lines) {
		if f.onlyRenames(u, f.renamed) {
			continue
		}
		unit := f.changedUnit(u, linesOf[u])
		edits, nothingElse := unit.editHunks()
		if all = append(all, edits...); nothingElse {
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
		h.lines, h.text, h.mutants = append(h.lines, unit.lines...), append(h.text, u.Text+"\n"...), append(h.mutants, unit.mutants()...)
	}
	for _, h := range bodies {
		h.mutants = f.withoutOldEntries(h.mutants)
	}
	return all
}

// withoutOldEntries drops the faults in old lines that a new unit has taken over, unless there are no others.
func (f changedFile) withoutOldEntries(mutants []mutant) []mutant {
	isOld := func(m mutant) bool { return m.outside && f.Edits[m.Unit] == nil }
	if others := slices.DeleteFunc(slices.Clone(mutants), isOld); len(others) > 0 {
		return others
	}
	return mutants
}
