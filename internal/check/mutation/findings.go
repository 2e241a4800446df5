package mutation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// The kinds of a finding.
const (
	kindUnnoticed  = "unnoticed"
	kindUnreached  = "unreached"
	kindUncompared = "uncompared"
)

// maxFindings bounds those for unnoticed faults, of which deleted statements can give any number.
const maxFindings = 100

func byPlace(hunks []*hunk) []*hunk {
	starts := make(map[*hunk]int, len(hunks))
	for _, h := range hunks {
		starts[h] = h.span().Line
	}
	return slices.SortedStableFunc(slices.Values(hunks), func(a, b *hunk) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(starts[a], starts[b]))
	})
}

func (h *hunk) span() decide.Lines {
	byNumber := func(a, b changed.Line) int { return a.Number - b.Number }
	first, last := slices.MinFunc(h.lines, byNumber), slices.MaxFunc(h.lines, byNumber)
	return decide.Lines{File: h.path, Line: first.Number, EndLine: last.Number, Side: decide.OnPR}
}

// isChecked is false if the test that noticed its fault has since proved flaky, and there was no time to try another.
func (h *hunk) isChecked() bool { return h.state == checked && !h.noticer.flaky }

// isUnchecked is true once a fault has gone unnoticed and none is reliably noticed, even if there was no mutant or no time to try another.
func (h *hunk) isUnchecked() bool { return h.unnoticed != nil && !h.isChecked() }

func (s *session) summary(hunks []*hunk) *result.Mutation {
	m := &result.Mutation{Mutants: s.tried, Unnoticed: []result.Fault{}}
	for _, h := range byPlace(hunks) {
		switch {
		case h.state == immutable:
			continue
		case h.isChecked():
			m.CheckedHunks++
		case !h.isUnchecked():
			m.UnreachedHunks++
		case len(m.Unnoticed) < result.MaxListed:
			m.Unnoticed = append(m.Unnoticed, result.Fault{Lines: h.finding().Place(), Diff: h.unnoticed.Diff()})
		}
		m.Hunks++
	}
	return m
}

// findings has one for each hunk whose faults went unnoticed, and one for each file with code that had to be tried and was not.
func (s *session) findings(hunks []*hunk) (findings []decide.Finding) {
	var paths []string
	left, named := map[string][]*hunk{}, map[decide.Lines]bool{}
	for _, h := range byPlace(hunks) {
		switch {
		case h.isUnchecked():
			f := h.finding()
			f.Next = cmp.Or(f.Next, s.check.Step)
			if !named[f.Place()] { // one fault is enough to say that a line needs a test
				named[f.Place()], findings = true, append(findings, f)
			}
		case (h.onlyOwnTests || h.unreadable) && h.state != immutable && !h.isChecked():
			if left[h.path] = append(left[h.path], h); len(left[h.path]) == 1 {
				paths = append(paths, h.path)
			}
		}
	}
	check.NumberRepeats(findings)
	rest := decide.Key{Subject: "the rest of the change", Kind: kindUnnoticed}
	findings = check.Bounded(findings, maxFindings, rest, "faults went unnoticed")
	for _, path := range paths {
		findings = append(findings, unreachedFinding(left[path]))
	}
	return findings
}

func (h *hunk) finding() decide.Finding {
	f := decide.Finding{
		Key:     decide.Key{Code: decide.ChangeNotChecked, Subject: h.path, Kind: kindUnnoticed, Digest: h.digest()},
		Message: "nothing failed when " + string(h.unnoticed.Kind), File: h.path, Line: h.unnoticed.Line(), Diff: h.unnoticed.Diff(),
	}
	if h.onBaseline {
		f.OnBaseline, f.Next = true, "put the statement back; if it has to go, "+decide.AskForReview
	}
	return f
}

func unreachedFinding(hunks []*hunk) decide.Finding {
	var digests strings.Builder
	for _, h := range hunks {
		digests.WriteString(h.digest())
	}
	at := hunks[0].span()
	f := decide.Finding{
		Key:     decide.Key{Code: decide.ChangeNotChecked, Subject: at.File, Kind: kindUnreached, Digest: decide.Digest(digests.String())},
		Message: "no fault could be tried in " + decide.Count(len(hunks), "hunk") + " that only the change's own tests ran",
		File:    at.File, Line: at.Line, EndLine: hunks[len(hunks)-1].span().EndLine,
		Next: decide.SplitForMutants,
	}
	if hunks[0].unreadable {
		f.Message = "no fault could be tried, as the file has syntax that the gate cannot read for sure"
		f.Next = decide.AskForReview
	}
	return f
}
