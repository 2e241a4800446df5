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
	text []byte
	// mutants are in the order in which they are tried.
	mutants []mutant
	// onlyOwnTests is true if nothing ran it but tests in files that the change adds or edits.
	onlyOwnTests bool
	// isNewBranch is true for a body that the change adds to a function which was there.
	isNewBranch bool
	// onBaseline is true for lines that the change only deletes.
	onBaseline bool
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
