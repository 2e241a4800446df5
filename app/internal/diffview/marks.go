package diffview

import (
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// Mark is what is known of a line. Its zero value says nothing: the line needs no test, or was not measured.
type Mark string

// The marks. A line is Unchecked if it ran, and a fault there went unnoticed or could not be tried.
const (
	Run       Mark = "run"
	Unrun     Mark = "unrun"
	Unchecked Mark = "unchecked"
)

type fileOnSide struct {
	path string
	side decide.SideName
}

// fileMarks is what a result says of one file on one side.
type fileMarks struct {
	run, unrun, unchecked result.Ranges
	// exact is false if unrun has only the ranges of the summary, and run nothing.
	exact bool
	// unmeasured and guarded are about the whole file, and are kept on the change's side.
	unmeasured, guarded bool
	findings            []decide.Finding
}

type marks map[fileOnSide]*fileMarks

func (m marks) of(path string, side decide.SideName) *fileMarks {
	key := fileOnSide{path, side}
	if m[key] == nil {
		m[key] = &fileMarks{}
	}
	return m[key]
}

func marksOf(r result.Result) marks {
	m := marks{}
	for _, measured := range r.Measured {
		*m.of(measured.File, measured.Side) = fileMarks{run: measured.Run, unrun: measured.Unrun, exact: true}
	}
	if c := r.Coverage; c != nil {
		for _, at := range c.Unrun {
			if f := m.of(at.File, at.Side); !f.exact {
				f.unrun = append(f.unrun, [2]int{at.Line, at.EndLine})
			}
		}
		for _, path := range c.Unmeasured {
			m.of(path, decide.OnPR).unmeasured = true
		}
	}
	for _, path := range slices.Concat(r.Guarded.Governance, r.Guarded.NeverAuto) {
		m.of(path, decide.OnPR).guarded = true
	}
	for _, check := range r.Checks {
		for _, finding := range check.Findings {
			m.addFinding(finding)
		}
	}
	if r.Mutation != nil {
		// Where coverage only reports, these have no finding.
		for _, fault := range r.Mutation.Unnoticed {
			if !m.of(fault.File, fault.Side).unchecked.Has(fault.Line) {
				m.addFinding(decide.Finding{
					Key: decide.Key{Code: decide.ChangeNotChecked}, Message: "nothing failed with this fault", Diff: fault.Diff,
					File: fault.File, Line: fault.Line, OnBaseline: fault.Side == decide.OnBaseline,
				})
			}
		}
	}
	return m
}

func (m marks) addFinding(finding decide.Finding) {
	// A changed reply names the scenario that saw it, and unrun lines have their marks.
	if finding.File == "" || finding.Code == decide.BehaviourChanged ||
		finding.Code == decide.ChangeNotRun && finding.Kind != decide.KindDropped {
		return
	}
	at := finding.Place()
	f := m.of(at.File, at.Side)
	f.findings = append(f.findings, finding)
	if finding.Code == decide.ChangeNotChecked {
		f.unchecked = append(f.unchecked, [2]int{at.Line, at.EndLine})
	}
}

func (f *fileMarks) markOf(line int, changed bool) Mark {
	switch ran := f.run.Has(line); {
	case line == 0:
		return ""
	case f.unrun.Has(line):
		return Unrun
	case f.unchecked.Has(line) && (ran || changed && !f.exact || len(f.findingsAt(line)) > 0):
		return Unchecked // a range can span lines that did not change
	case ran:
		return Run
	}
	return ""
}

func (f *fileMarks) findingsAt(line int) (found []decide.Finding) {
	for _, finding := range f.findings {
		if line > 0 && finding.Line == line {
			found = append(found, finding)
		}
	}
	return found
}

// both returns what is said of a file before the change, and after it.
func (m marks) both(e gitrepo.FileChange) (before, after *fileMarks) {
	return m.of(e.Old.Path, decide.OnBaseline), m.of(e.New.Path, decide.OnPR)
}

// whole returns what is said of a file as a whole, under either of its names.
func (m marks) whole(e gitrepo.FileChange) (unmeasured, guarded bool) {
	was, is := m.of(e.Old.Path, decide.OnPR), m.of(e.New.Path, decide.OnPR)
	return was.unmeasured || is.unmeasured, was.guarded || is.guarded
}

// urgency is highest for a file with lines to read, and lowest for one of which nothing is said.
func (m marks) urgency(e gitrepo.FileChange) int {
	unmeasured, guarded := m.whole(e)
	switch before, after := m.both(e); {
	case len(before.unrun)+len(after.unrun)+len(before.findings)+len(after.findings) > 0:
		return 3
	case unmeasured, guarded:
		return 2
	case before.exact || after.exact:
		return 1
	}
	return 0
}

// addToFile gives a file what is said of it as a whole, and the findings whose rows it does not show.
func (m marks) addToFile(f *File) {
	f.Unmeasured, f.Guarded = m.whole(f.FileChange)
	before, after := m.both(f.FileChange)
	f.Findings = slices.DeleteFunc(slices.Concat(before.findings, after.findings), func(finding decide.Finding) bool {
		return slices.ContainsFunc(f.Rows, func(row Row) bool { return slices.Contains(row.Findings, finding) })
	})
}
