package history

import (
	"maps"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
)

// undoneTogether returns the landings, of which there are several, whose sum step
// undoes. It must do nothing else: moving or rewriting their lines is no revert.
// The landings are newest first.
func undoneTogether(step gitrepo.Span, landings []gitrepo.Span, deltas map[gitrepo.Span]gitrepo.Delta) []gitrepo.Span {
	rest := maps.Clone(deltas[step])
	var undone []gitrepo.Span
	for i, landing := range landings {
		if !canUndo(rest, deltas[landing], landings[i+1:], deltas) {
			continue
		}
		undone = append(undone, landing)
		for line, n := range deltas[landing] {
			rest.Add(line, n)
		}
	}
	if len(rest) > 0 || len(undone) < 2 {
		return nil
	}
	return undone
}

// canUndo reports whether change removes all that landed adds, and brings back all that it removes.
// A line that an older landing added need not come back, as that one may be undone too.
func canUndo(change, landed gitrepo.Delta, older []gitrepo.Span, deltas map[gitrepo.Span]gitrepo.Delta) bool {
	for line, n := range landed {
		if n > 0 && change[line] > -n {
			return false
		}
		if n < 0 && change[line] < -n && !addedBy(line, older, change, deltas) {
			return false
		}
	}
	return len(landed) > 0
}

// addedBy reports whether one of the landings added the line, and change undoes some of that landing.
func addedBy(line gitrepo.Line, landings []gitrepo.Span, change gitrepo.Delta, deltas map[gitrepo.Span]gitrepo.Delta) bool {
	for _, landing := range landings {
		if deltas[landing][line] <= 0 {
			continue
		}
		for other, n := range deltas[landing] {
			if n*change[other] < 0 {
				return true
			}
		}
	}
	return false
}
