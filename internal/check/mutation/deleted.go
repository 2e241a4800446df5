package mutation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/mutation/fault"
)

// deletedHunks returns those in which the change only drops statements from a function. That is a fault which the earlier checks
// have tried already, and if they had noticed it they would have said so.
func (s *session) deletedHunks() (all []*hunk) {
	var added []changed.File
	if m := s.eval.Measures.PR; m != nil {
		added = m.Files
	}
	if m := s.eval.Measures.Baseline; m != nil {
		for _, f := range m.Files {
			all = append(all, deletedIn(f, added, s.eval.Result.Coverage.Unrun)...)
		}
	}
	return all
}

func deletedIn(f changed.File, added []changed.File, unrun []decide.Lines) (all []*hunk) {
	if f.Source == nil {
		return nil
	}
	// rewritten holds the functions that gain or edit a statement, and moved the statements that any does.
	rewritten, moved, deleted := map[string]bool{}, map[string]bool{}, map[*source.Unit]bool{}
	for _, other := range added {
		for _, u := range other.Units() {
			if moved[u.Text] = true; other.Path == f.Path && u.Kind != source.Function {
				rewritten[nameOf(functionAround(u))] = true
			}
		}
	}
	for _, u := range f.Units() {
		deleted[u] = true
	}
	faults := fault.In(f.Source, f.Content)
	for _, run := range f.Hunks {
		h := &hunk{path: f.Path, lines: thatRan(f, run.Lines, unrun), onBaseline: true, state: unchecked}
		for _, line := range h.lines {
			for _, u := range line.Units {
				function := functionAround(u)
				i := slices.IndexFunc(faults.Of(u), func(found fault.Fault) bool { return found.Kind == fault.Dropped })
				if i >= 0 && h.unnoticed == nil && function != nil && !deleted[function] && !rewritten[nameOf(function)] && !moved[u.Text] {
					h.unnoticed = &mutant{Fault: faults.Of(u)[i], path: f.Path}
					h.unnoticed.Kind, all = fault.Deleted, append(all, h)
				}
			}
		}
	}
	return all
}

// functionAround returns the innermost, or nil.
func functionAround(u *source.Unit) *source.Unit {
	for u = u.Parent; u != nil && u.Kind != source.Function; {
		u = u.Parent
	}
	return u
}

// nameOf gives what a function is known by on both sides: its name, or else its text up to its parameters.
func nameOf(function *source.Unit) string {
	if function == nil {
		return ""
	}
	head, _, _ := strings.Cut(function.Text, "(")
	return cmp.Or(function.Name, head)
}
