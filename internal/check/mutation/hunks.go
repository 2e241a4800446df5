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

// hunk is changed lines in which a fault has to be noticed: those of a run of changed lines that are in no body which it adds,
// or those of one such body, or one edit that cannot be a refactoring.
type hunk struct {
	path  string
	lines []changed.Line
	// text is the same wherever the lines stand, and whatever else changes.
	text string
	// mutants are in the order in which they are tried.
	mutants []mutant
	// onlyOwnTests is true if nothing ran it but tests in files that the change adds or edits.
	onlyOwnTests bool
	// isNewBranch is true for a body that the change adds to a function which was there.
	isNewBranch bool
	// unreadable is true if its file could be read only line by line, so that it has no mutants.
	unreadable bool

	state state
	// noticer has noticed a fault in it. unnoticed is the first that nothing did.
	noticer   *standing
	unnoticed *mutant
}

type state int

const (
	unreached state = iota
	checked
	unchecked
	// immutable is a hunk in which no fault builds.
	immutable
)

// mutant is a fault in a file.
type mutant struct {
	fault.Fault
	path string
	// at is where a test must have been to meet the fault.
	at spot
	// inNewFunction is true if it is in a new line that defines a whole function. All that loads the file seems to reach that.
	inNewFunction bool
	// outside is true if it replaces more of a statement than the change did.
	outside bool
}

// spot is some lines of a file, any of which will do. With none, it is the loading of the file.
type spot struct {
	path  string
	lines []int
}

func (s spot) isIn(reached probe.Reached) bool {
	lines, loaded := reached[s.path]
	return loaded && (s.lines == nil || slices.ContainsFunc(s.lines, func(line int) bool { return lines[line] }))
}

// spotOf gives a unit's own lines or, if no probe knows of those, the nearest that say when it runs.
func spotOf(path string, u *source.Unit, reached probe.Reached) spot {
	near := []*source.Unit{u}
	if len(u.Children) > 0 && u.Kind == source.Function {
		near = []*source.Unit{u.Children[0], u} // to define a function tries nothing of it
	}
	for outer := u.Parent; outer != nil; outer = outer.Parent {
		near = append(near, outer)
	}
	for _, unit := range near {
		if at := (spot{path, unit.Lines()}); at.lines != nil && at.isIn(reached) {
			return at
		}
	}
	return spot{path: path}
}

// hunksOf divides a file's changed lines that ran. Hunks that can take no fault are left out.
func hunksOf(f changed.File, reached probe.Reached, unrun []decide.Lines) (all []*hunk) {
	if _, loaded := reached[f.Path]; !loaded || f.Source == nil {
		return nil
	}
	file := changedFile{f, fault.In(f.Source, f.Content), reached}
	for _, run := range f.Hunks {
		ran := slices.DeleteFunc(slices.Clone(run.Lines), func(l changed.Line) bool {
			return slices.ContainsFunc(unrun, func(u decide.Lines) bool {
				return u.File == f.Path && u.Side == decide.OnPR && u.Line <= l.Number && l.Number <= u.EndLine
			})
		})
		if f.Source.ByLine && len(ran) > 0 {
			all = append(all, &hunk{path: f.Path, lines: ran, unreadable: true})
		}
		all = append(all, file.divide(ran)...)
	}
	return slices.DeleteFunc(all, func(h *hunk) bool { return len(h.mutants) == 0 && !h.unreadable })
}

// changedFile is one with its faults, and what ran of it.
type changedFile struct {
	changed.File
	faults  *fault.File
	reached probe.Reached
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
	for _, u := range units {
		undone, nothingElse := f.undone(u, linesOf[u])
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

// mutantsOf returns the faults on a unit's changed lines. If the change only added to it, or replaced text and numbers,
// they are those in the new part, where that has any: to notice a fault in the old part says nothing of the new.
func (f changedFile) mutantsOf(u *source.Unit, lines []changed.Line) (mutants []mutant) {
	edits := f.Edits[u]
	for _, found := range f.faults.Of(u) {
		if m := f.mutantOf(found); isOn(found, lines) {
			m.outside = edits != nil && !slices.ContainsFunc(edits, func(r changed.Replacement) bool { return r.From <= m.From && m.To <= r.To })
			mutants = append(mutants, m)
		}
	}
	rewritten := slices.ContainsFunc(edits, func(r changed.Replacement) bool { return len(source.Words(r.Old)) > 0 })
	if inside := slices.DeleteFunc(slices.Clone(mutants), func(m mutant) bool { return m.outside }); len(inside) > 0 && !rewritten {
		return inside
	}
	return mutants
}

// digest stands for the hunk's lines and their place in the file, but not for their numbers.
func (h *hunk) digest() string {
	var text strings.Builder
	for _, line := range h.lines {
		text.WriteString(line.Digest)
	}
	return decide.Digest(text.String())
}

func (h *hunk) isIn(reached probe.Reached) bool {
	return slices.ContainsFunc(h.mutants, func(m mutant) bool { return m.at.isIn(reached) })
}
