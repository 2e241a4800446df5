package workbench

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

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
