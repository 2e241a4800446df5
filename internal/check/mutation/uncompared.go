package mutation

import (
	"cmp"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
)

// obstacle says why edited tests were not compared with the baseline's, in words that follow "as".
type obstacle string

const (
	noObstacle    obstacle = "none"
	noTimeLeft    obstacle = "the time ran out"
	noMutantsLeft obstacle = "the mutants ran out"
	flakyTests    obstacle = "a test then failed with no fault"
	noCodeRan     obstacle = "no code that can take a fault was seen to run"
)

// comparisons records how far the edited files of tests have got.
type comparisons struct {
	byFile map[string]obstacle
	// fallback holds for a file of which no command has had anything to say.
	fallback obstacle
}

func newComparisons() comparisons {
	return comparisons{byFile: map[string]obstacle{}, fallback: noTimeLeft}
}

// note takes one command's outcome. Several may claim a file, as a linter's does, and it is enough that one compares it.
func (c comparisons) note(lines []testLine, o obstacle) {
	for _, line := range lines {
		if c.byFile[line.path] != noObstacle {
			c.byFile[line.path] = o
		}
	}
}

// findings has one for each file that has lost some of these lines, and was not compared. The lines are in the order of their files.
func (c comparisons) findings(lost []testLine) (findings []decide.Finding) {
	for len(lost) > 0 {
		first := lost[0]
		count := slices.IndexFunc(lost, func(l testLine) bool { return l.path != first.path })
		if count < 0 {
			count = len(lost)
		}
		if o := cmp.Or(c.byFile[first.path], c.fallback); o != noObstacle {
			findings = append(findings, decide.Finding{
				Key:     decide.Key{Code: decide.TestsWeakened, Subject: first.path, Kind: kindUncompared, Digest: digestOf(lost[:count])},
				Message: "the tests have lost this line, and could not be shown to notice as much without it, as " + string(o),
				File:    first.path, Line: first.number, OnBaseline: true, Next: restoreAssertions,
			})
		}
		lost = lost[count:]
	}
	return findings
}
