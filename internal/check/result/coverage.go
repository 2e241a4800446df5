package result

import "github.com/sigil-ci/sigil-ci/decide"

// CoverageCheck is the name of the check that fills [Result.Coverage].
const CoverageCheck = "coverage"

// The kinds of a change_not_run finding.
const (
	// KindUnrun is for lines that the change adds or edits, and KindDeleted for lines that it only deletes.
	KindUnrun   = "unrun"
	KindDeleted = "deleted"
	// KindDropped is for what may have been a guard, such as a decorator.
	KindDropped = decide.KindDropped
	// KindUnmeasured is for a file that nothing measures.
	KindUnmeasured = "unmeasured"
)

type (
	// Coverage is held as decide reads it.
	Coverage = decide.Coverage
	// Lines is one of its ranges.
	Lines = decide.Lines
	// SideName is the side of a range.
	SideName = decide.SideName
)

// The sides.
const (
	OnPR       = decide.OnPR
	OnBaseline = decide.OnBaseline
)
