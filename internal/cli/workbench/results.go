package workbench

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Status is how a scenario went.
type Status string

// The statuses. Errored means that it could not load. The last two have failed, as they may.
const (
	Passed   Status = "passed"
	Failed   Status = "failed"
	Errored  Status = "error"
	Awaiting Status = "awaiting"
	Replaced Status = "replaced"
)

// Results is one run of some scenarios against one service.
type Results struct {
	SchemaVersion int    `json:"schema_version"`
	Service       string `json:"service,omitempty"`
	Seed          string `json:"seed"`
	Counts        struct {
		Total    int `json:"total"`
		Passed   int `json:"passed"`
		Failed   int `json:"failed"`
		Awaiting int `json:"awaiting"`
		Replaced int `json:"replaced"`
	} `json:"counts"`
	Scenarios []Result `json:"scenarios"`
}

// Result is one scenario's.
type Result struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	wire.Meta
	Status       Status      `json:"status"`
	Failure      string      `json:"failure,omitempty"`
	FailureClass wire.Class  `json:"failure_class,omitempty"`
	ElapsedMS    float64     `json:"elapsed_ms"`
	Steps        []wire.Step `json:"steps,omitempty"`
	wire.Notes
}

// NewResults returns results with no scenario in them yet.
func NewResults(service, seed string) *Results {
	return &Results{SchemaVersion: report.SchemaVersion, Service: service, Seed: seed, Scenarios: []Result{}}
}

// Add counts the results of a job with one target and one run.
func (r *Results) Add(files []wire.FileResult) {
	for _, file := range files {
		one := Result{ID: file.ID, Path: file.Path, Meta: file.Meta, Status: Errored}
		if file.LoadError == nil {
			run := file.Runs[0][0]
			one.Status, one.Steps, one.Notes = Failed, run.Steps, run.Notes
			one.ElapsedMS = float64(run.Elapsed) / float64(time.Millisecond)
		}
		if failure := file.Failure(); failure != nil {
			one.Failure, one.FailureClass = failure.Text(), failure.Class
			r.Counts.Failed++
		} else {
			one.Status = Passed
			r.Counts.Passed++
		}
		r.Counts.Total++
		r.Scenarios = append(r.Scenarios, one)
	}
}

// Excuse lets those scenarios fail that await a feature, or that one which passes replaces. With no baseline, nothing can tell a feature
// that is not built from one that is broken.
func (r *Results) Excuse() {
	replaced := map[string]bool{}
	// One that is itself replaced goes on replacing others.
	for more := true; more; {
		more = false
		for _, s := range r.Scenarios {
			for _, id := range s.Replaces {
				if !replaced[id] && (s.Status == Passed || replaced[s.ID]) {
					replaced[id], more = true, true
				}
			}
		}
	}
	for i, s := range r.Scenarios {
		switch {
		case s.Status != Failed:
			continue
		case replaced[s.ID]:
			r.Scenarios[i].Status = Replaced
			r.Counts.Replaced++
		case s.Awaiting != "":
			r.Scenarios[i].Status = Awaiting
			r.Counts.Awaiting++
		default:
			continue
		}
		r.Counts.Failed--
	}
}

// WriteText gives a line to each scenario, with its failure and what it logged.
func (r *Results) WriteText(w io.Writer, style report.Style) error {
	var b strings.Builder
	for _, s := range r.Scenarios {
		switch s.Status {
		case Awaiting:
			fmt.Fprintf(&b, "skip  %s (awaits %s)\n", report.InertLine(s.ID), report.InertLine(s.Awaiting))
			continue
		case Replaced:
			fmt.Fprintf(&b, "skip  %s (replaced)\n", report.InertLine(s.ID))
			continue
		case Passed, Failed, Errored:
		}
		fmt.Fprintf(&b, "%s  %s (%.0f ms)\n", style.Passed(s.Status == Passed), report.InertLine(s.ID), s.ElapsedMS)
		for line := range strings.Lines(strings.TrimSpace(s.Failure + "\n" + strings.Join(s.Lines(), "\n"))) {
			fmt.Fprintln(&b, report.Inert(fmt.Sprintf("      %.2000s", strings.TrimSuffix(line, "\n"))))
		}
	}
	if r.Counts.Total == 0 {
		b.WriteString("No scenario matched.\n")
	} else {
		fmt.Fprintf(&b, "%d of %s passed (--seed %s)\n",
			r.Counts.Passed, decide.Count(r.Counts.Passed+r.Counts.Failed, "scenario"), report.InertLine(r.Seed))
	}
	if r.Counts.Awaiting > 0 {
		fmt.Fprintf(&b, "%d more failed and await a feature; --feature NAME shows why\n", r.Counts.Awaiting)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr,omitempty"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string     `xml:"message,attr"`
	Type    wire.Class `xml:"type,attr"`
	Text    string     `xml:",chardata"`
}

// WriteJUnit writes one XML document, with a suite for each of the results.
func WriteJUnit(w io.Writer, all ...*Results) error {
	var document struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, r := range all {
		suite := junitSuite{Name: strings.TrimSuffix("sigil."+r.Service, "."), Tests: r.Counts.Total}
		for _, s := range r.Scenarios {
			c := junitCase{Name: s.ID, Class: suite.Name, File: s.Path, Seconds: fmt.Sprintf("%.3f", s.ElapsedMS/1000)}
			c.Output = report.Inert(strings.Join(s.Lines(), "\n"))
			problem := &junitProblem{report.Inert(strings.Split(s.Failure, "\n")[0]), s.FailureClass, report.Inert(s.Failure)}
			switch s.Status {
			case Failed:
				c.Failure = problem
				suite.Failures++
			case Errored:
				c.Error = problem
				suite.Errors++
			case Awaiting, Replaced:
				c.Skipped = &junitProblem{string(s.Status), s.FailureClass, report.Inert(s.Failure)}
				suite.Skipped++
			case Passed:
			}
			suite.Cases = append(suite.Cases, c)
		}
		document.Suites = append(document.Suites, suite)
	}
	encoded, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, encoded)
	}
	return err
}
