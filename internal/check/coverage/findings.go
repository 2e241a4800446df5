package coverage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// maxFindings bounds the findings for unrun lines, and those for unmeasured files. One more stands for the rest.
const maxFindings = 50

const requestFirst = "first merge a scenario that requests this page or file, " + decide.OnItsOwn

func (c Check) findings(t tally) []decide.Finding {
	var lines, files []decide.Finding
	if t.changed-t.run > c.Coverage.MaxUnrunLines {
		for _, u := range t.unrun {
			lines = append(lines, u.finding(c.Step))
		}
		check.NumberRepeats(lines)
	}
	for _, f := range t.unmeasured {
		next := c.howToMeasure(f)
		if f.Migrates() {
			next = decide.AskForReview + ", as no test shows what the migration does to existing data"
		}
		files = append(files, decide.Finding{
			Key:     decide.Key{Code: decide.ChangeNotRun, Subject: f.Path, Kind: result.KindUnmeasured, Digest: f.Digest},
			Message: "nothing measures this file", File: f.Path, OnBaseline: f.OnBaseline, Next: next,
		})
	}
	lines, files = bounded(lines, result.KindUnrun, "ranges never ran"), bounded(files, result.KindUnmeasured, "files are unmeasured")
	return slices.Concat(lines, bounded(dropped(t.dropping), result.KindDropped, "guards may have been dropped"), files)
}

func dropped(files []changed.File) (findings []decide.Finding) {
	for _, f := range files {
		seen := map[string]int{}
		for _, d := range f.Drops {
			seen[d.Digest]++
			digest := decide.Digest(fmt.Sprint(d.Digest, seen[d.Digest]))
			findings = append(findings, decide.Finding{
				Key:     decide.Key{Code: decide.ChangeNotRun, Subject: f.Path, Kind: result.KindDropped, Digest: digest},
				Message: d.What + " was dropped, and no test missed it", File: f.Path, Line: d.Line, OnBaseline: true,
				Next: "put back what was dropped; if it has to go, " + decide.AskForReview,
			})
		}
	}
	return findings
}

func (u unrun) finding(step string) decide.Finding {
	var text strings.Builder
	for _, line := range u.lines {
		text.WriteString(line.Digest)
	}
	span, lines := u.span(), decide.Count(len(u.lines), "line")
	f := decide.Finding{
		Key:     decide.Key{Code: decide.ChangeNotRun, Subject: span.File, Kind: result.KindUnrun, Digest: decide.Digest(text.String())},
		Message: lines + " never ran", File: span.File, Line: span.Line, OnBaseline: u.file.OnBaseline, Next: step,
	}
	if span.EndLine > span.Line {
		f.EndLine = span.EndLine
	}
	switch {
	case u.file.OnBaseline:
		f.Kind, f.Message = result.KindDeleted, decide.Count(len(u.lines), "deleted line")+" never ran on the baseline"
		f.Next = "first merge a test or a scenario that runs the deleted lines, " + decide.OnItsOwn + "; if nothing can, " +
			decide.AskForReview
	case u.cause == notLoaded:
		f.Message = "the file was never loaded"
	case u.cause == notServed:
		f.Message, f.Next = "no reply had the text of "+lines, requestFirst
	}
	return f
}

func (c Check) howToMeasure(f changed.File) string {
	switch {
	case f.Opaque || f.Source != nil && !f.Source.Language.IsCode():
		return "if the file never needs a test, first list it in [coverage] ignore, " + decide.OnItsOwn +
			"; if it does, " + decide.AskForReview
	case f.Source == nil:
		return requestFirst
	case probe.Measures(f.Path) && c.Commands:
		return "have the tests run the file as it is or with a source map, and split a very large change"
	case probe.Measures(f.Path):
		return "first add [[checks]] with the command that runs the tests, " + decide.OnItsOwn
	}
	return "first set coverage in [[checks]] to an LCOV, Cobertura or JaCoCo report that describes the file, " + decide.OnItsOwn
}

func bounded(findings []decide.Finding, kind, what string) []decide.Finding {
	return check.Bounded(findings, maxFindings, decide.Key{Subject: "the rest of the change", Kind: kind}, what)
}
