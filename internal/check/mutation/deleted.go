package mutation

import (
	"cmp"
	"slices"
	"strings"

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
		written := writtenIn(added)
		for _, f := range m.Files {
			all = append(all, deletedIn(f, written, m.Unrun[f.Path])...)
		}
	}
	return all
}

// written is what a change adds or edits: the text of each statement, and the functions that they are in.
type written struct {
	statements map[string]bool
	functions  map[functionID]bool
}

type functionID struct{ path, name string }

func writtenIn(files []changed.File) written {
	w := written{map[string]bool{}, map[functionID]bool{}}
	for _, f := range files {
		for _, u := range f.Units() {
			if w.statements[u.Text] = true; u.Kind != source.Function {
				w.functions[functionID{f.Path, nameOf(functionAround(u))}] = true
			}
		}
	}
	return w
}

func deletedIn(f changed.File, w written, unrun map[int]bool) (all []*hunk) {
	if f.Source == nil {
		return nil
	}
	deleted := map[*source.Unit]bool{}
	for _, u := range f.Units() {
		deleted[u] = true
	}
	faults := fault.In(f.Source, f.Content)
	for _, run := range f.Hunks {
		lines := thatRan(run.Lines, unrun)
		for _, u := range changed.UnitsOn(lines) {
			function := functionAround(u)
			if function == nil || deleted[function] || w.functions[functionID{f.Path, nameOf(function)}] || w.statements[u.Text] {
				continue
			}
			if i := slices.IndexFunc(faults.Of(u), func(found fault.Fault) bool { return found.Kind == fault.Dropped }); i >= 0 {
				deletion := &mutant{Fault: faults.Of(u)[i], path: f.Path}
				deletion.Kind = fault.Deleted
				all = append(all, &hunk{path: f.Path, lines: lines, onBaseline: true, state: unchecked, unnoticed: deletion})
				break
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
