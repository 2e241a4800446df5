package result

import (
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
)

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

// MeasuredFile says of each changed line of a file, on one side, whether it ran.
// Unlike a range of [Coverage], one of these spans no line that does not count, such as a comment.
type MeasuredFile struct {
	File  string   `json:"file"`
	Side  SideName `json:"side"`
	Run   Ranges   `json:"run,omitempty"`
	Unrun Ranges   `json:"unrun,omitempty"`
}

// Ranges holds line numbers as pairs of a first and a last.
type Ranges [][2]int

// Add puts a line at the end.
func (r *Ranges) Add(line int) {
	if last := len(*r) - 1; last >= 0 && (*r)[last][1] == line-1 {
		(*r)[last][1] = line
	} else {
		*r = append(*r, [2]int{line, line})
	}
}

// Has reports whether a line is in one of the ranges.
func (r Ranges) Has(line int) bool {
	return slices.ContainsFunc(r, func(span [2]int) bool { return span[0] <= line && line <= span[1] })
}

// Count returns how many lines the ranges hold.
func (r Ranges) Count() (lines int) {
	for _, span := range r {
		lines += span[1] - span[0] + 1
	}
	return lines
}
