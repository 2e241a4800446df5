package report

import (
	"cmp"
	"fmt"

	"github.com/sigil-ci/sigil-ci/decide"
)

// Annotation points at the line of a visible scenario that failed.
type Annotation struct {
	File           string
	Line           int
	Title, Message string
	// Regressed is true if the change broke it, and false if it is a mere warning.
	Regressed bool
}

// Annotations returns one for each visible scenario that did not pass, worst first.
func (v Verdict) Annotations() (notes []Annotation) {
	for _, s := range v.notPassed() {
		if s.File != "" {
			notes = append(notes, Annotation{
				File: s.File, Line: max(s.Line, 1), Title: clip(InertLine(fmt.Sprintf("%s: %s", s.Outcome, cmp.Or(s.Title, s.ID))), 250),
				Message: clip(Inert(cmp.Or(s.Failure, string(s.Outcome))), maxOutput), Regressed: s.Outcome == decide.Regressed && !s.Quarantined,
			})
		}
	}
	return notes
}
