package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
)

// Annotation points at the line that a finding is about.
type Annotation struct {
	File           string
	Line           int
	Title, Message string
	// Failure is true if the change broke something there, and false for a mere warning.
	Failure bool
}

// Annotations returns one for each visible scenario that did not pass, worst
// first, and then one for each other finding that names a file.
func (v Report) Annotations() (notes []Annotation) {
	add := func(a Annotation) {
		if a.File != "" {
			a.Line, a.Title, a.Message = max(a.Line, 1), clip(InertLine(a.Title), 250), clip(Inert(a.Message), maxOutput)
			notes = append(notes, a)
		}
	}
	for _, s := range v.notPassed() {
		title := fmt.Sprintf("%s: %s", s.Outcome, cmp.Or(s.Title, s.ID))
		add(Annotation{s.File, s.Line, title, cmp.Or(s.Failure, string(s.Outcome)), s.Outcome == decide.Regressed && !s.Quarantined})
	}
	for _, c := range v.Result.Checks {
		for _, f := range c.Untallied() {
			add(Annotation{f.File, f.Line, titleOf(f), f.Message, f.Verdict() == decide.Block})
		}
	}
	return notes
}

func titleOf(f decide.Finding) string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s", f.Code, f.Subject), ": ")
}
