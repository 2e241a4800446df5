package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
)

// Annotation points at the lines that a finding is about.
type Annotation struct {
	File           string
	Line, EndLine  int
	Title, Message string
	// Failure is true if the change broke something there, and false for a mere warning.
	Failure bool
}

// Annotations returns one for each visible scenario that did not pass, and for each other
// finding that names a file. Failures come first, as GitHub shows only so many.
func (v Report) Annotations() []Annotation {
	var failures, warnings []Annotation
	add := func(at decide.Lines, title, message string, failure bool) {
		title, line := clip(InertLine(title), 250), max(at.Line, 1)
		a := Annotation{at.File, line, max(at.EndLine, line), title, clip(Inert(cmp.Or(message, title)), maxOutput), failure}
		switch {
		case a.File == "":
		case failure:
			failures = append(failures, a)
		default:
			warnings = append(warnings, a)
		}
	}
	for _, s := range v.notPassed() {
		title := fmt.Sprintf("%s: %s", s.Outcome, cmp.Or(s.Title, s.ID))
		broken := s.Outcome == decide.Regressed && !s.Quarantined
		add(decide.Lines{File: s.File, Line: s.Line}, title, cmp.Or(s.Failure, string(s.Outcome)), broken)
	}
	for _, c := range v.Result.Checks {
		for _, f := range c.Untallied() {
			at, message := f.Place(), f.Message
			if !aboutScenarios(c) {
				at, message = v.onHead(f)
			}
			if f.Diff != "" {
				message += "\n" + f.Diff
			}
			add(at, strings.TrimSuffix(fmt.Sprintf("%s: %s", f.Code, f.Subject), ": "), message, f.Verdict() == decide.Block)
		}
	}
	return slices.Concat(failures, warnings)
}

// onHead returns where a finding belongs in the head commit, and its message. Where its line numbers
// mean something else there, the message gives them. If its place is not known, it goes to the top of the file.
func (v Report) onHead(f decide.Finding) (decide.Lines, string) {
	at, p := f.Place(), v.Result.Provenance
	onHead, found := v.Source.OnHead[at]
	switch {
	case found && !f.OnBaseline:
		return onHead, f.Message
	case found:
		return onHead, f.Located()
	case at.Line == 0, !f.OnBaseline && p.SubjectTree == p.HeadTree:
		return at, f.Message
	}
	return decide.Lines{File: at.File}, f.Located()
}
