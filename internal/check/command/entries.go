package command

import (
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/command/testreport"
	"github.com/sigil-ci/sigil-ci/internal/check/profile"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

var testReaders = map[config.Format]func(reports map[string][]byte, roots ...string) (testreport.Report, error){
	config.FormatGoTest: testreport.GoTest, config.FormatJUnit: testreport.JUnit,
}

// level is how much one entry stands for.
type level string

// In a whole run, a suite or the command has an entry only where it failed with no failing test to explain that.
const (
	oneTest      level = ""
	wholeSuite   level = "suite"
	wholeCommand level = "command"
)

// subject is what can pass or fail, in any run on any side.
type subject struct {
	Level level `json:",omitempty"`
	ID    string
}

// failedBelow is the status of a test that failed with a subtest. The subtest answers for that.
const failedBelow testreport.Status = "failed below"

// entry is how a subject fared in one run. The exported fields are kept between evals.
type entry struct {
	subject
	Status              testreport.Status
	Suite, Name, Parent string `json:",omitempty"`

	message, file  string
	line           int
	expectedToFail bool
}

// run is what one run of the command showed.
type run struct {
	Entries []*entry `json:",omitempty"`
	Alerts  []alert  `json:",omitempty"`
	// Partial is true if it was for some tests only, and says nothing of the rest.
	Partial bool `json:",omitempty"`
	// CutShort holds the suites whose tests could not all run.
	CutShort map[string]bool `json:",omitempty"`

	// missed is true if a test that it was for did not run, as the runner did not take the selection as meant.
	missed bool
	// coverage is what its own coverage reports say, and noCoverage why they could not be read.
	coverage   profile.Profile
	noCoverage error
	output     string
	bySubject  map[subject]*entry
}

func newRun(check string, report testreport.Report, ended side.Result) *run {
	r := &run{output: ended.Output, CutShort: map[string]bool{}}
	hasFailingSubtest, explained := map[string]bool{}, len(report.Broken) > 0
	for _, t := range report.Tests {
		if t.Status == testreport.Failed {
			hasFailingSubtest[t.Parent], explained = t.Parent != "", true
		}
	}
	for _, t := range report.Tests {
		if hasFailingSubtest[t.ID] && t.Status == testreport.Failed {
			t.Status = failedBelow
		}
		r.Entries = append(r.Entries, &entry{
			subject: subject{oneTest, t.ID}, Status: t.Status, Suite: t.Suite, Name: t.Name, Parent: t.Parent,
			message: t.Message, file: t.File, line: t.Line, expectedToFail: t.ExpectedToFail,
		})
	}
	for _, suite := range report.CutShort {
		r.CutShort[suite] = true
	}
	for _, broken := range report.Broken {
		r.CutShort[broken.Suite] = true
		r.Entries = append(r.Entries,
			&entry{subject: subject{wholeSuite, broken.Suite}, Status: testreport.Failed, Suite: broken.Suite, message: broken.Message})
	}
	if ended.Status != 0 && !explained {
		message := fmt.Sprintf("%s\nexit status %d", strings.TrimSpace(ended.Output), ended.Status)
		r.Entries = append(r.Entries, &entry{subject: subject{wholeCommand, check}, Status: testreport.Failed, message: message})
	}
	return r
}

func (r *run) narrowTo(subjects []*entry) {
	var kept []*entry
	for _, wanted := range subjects {
		switch e := r.find(wanted.subject); {
		case e != nil && e.Status != testreport.Skipped:
			kept = append(kept, e)
		case wanted.Level == wholeSuite:
			kept = append(kept, &entry{subject: wanted.subject, Status: testreport.Passed, Suite: wanted.Suite})
		}
	}
	r.Entries, r.Partial, r.missed, r.bySubject = kept, true, len(kept) < len(subjects), nil
}

func (r *run) find(of subject) *entry {
	if r.bySubject == nil {
		r.bySubject = make(map[subject]*entry, len(r.Entries))
		for _, e := range r.Entries {
			r.bySubject[e.subject] = e
		}
	}
	return r.bySubject[of]
}

// status is "" for a test that the run does not have.
func (r *run) status(of subject) testreport.Status {
	switch e := r.find(of); {
	case e != nil:
		return e.Status
	case of.Level != oneTest && !r.Partial:
		return testreport.Passed
	}
	return ""
}

// count counts the runs in which a subject passed or failed.
func (v *version) count(of subject) (runs result.Runs) {
	for _, r := range v.runs {
		switch r.status(of) {
		case testreport.Failed:
			runs.Failed++
			runs.Total++
		case testreport.Passed, failedBelow:
			runs.Total++
		default:
		}
	}
	return runs
}

// hasPassed reports whether a subject passed in any run.
func (v *version) hasPassed(of subject) bool {
	for _, r := range v.runs {
		if r.status(of) == testreport.Passed {
			return true
		}
	}
	return false
}

// entries returns the first entry of each subject that matches, in the order of the reports.
func (v *version) entries(match func(*entry) bool) (found []*entry) {
	seen := map[subject]bool{}
	for _, r := range v.runs {
		for _, e := range r.Entries {
			if !seen[e.subject] && match(e) {
				seen[e.subject], found = true, append(found, e)
			}
		}
	}
	return found
}

func failed(e *entry) bool { return e.Status == testreport.Failed }
func passed(e *entry) bool { return e.Status == testreport.Passed }
func isTest(e *entry) bool { return e.Level == oneTest }
