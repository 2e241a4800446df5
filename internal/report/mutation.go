package report

import (
	"fmt"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// mutationLine is "" if no fault was put into a changed line.
func mutationLine(m *result.Mutation) string {
	if m == nil || m.Hunks == 0 {
		return ""
	}
	line := fmt.Sprintf("Faults were noticed in %d of %s, with %s",
		m.CheckedHunks, decide.Count(m.Hunks, "hunk"), decide.Count(m.Mutants, "mutant"))
	if m.UnreachedHunks > 0 {
		line += fmt.Sprintf("; %d could not be tried", m.UnreachedHunks)
	}
	return line
}
