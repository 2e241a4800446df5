package workbench

import (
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

// MaxListed is the most scenarios that each get a line of text.
const MaxListed = 100

// WriteText gives a line to each scenario, with its failure and what it logged. Of more than MaxListed, it leaves out
// those that passed and logged nothing.
func (r *Results) WriteText(w io.Writer, style report.Style) error {
	var b strings.Builder
	unlisted := 0
	for _, s := range r.Scenarios {
		switch s.Status {
		case Awaiting:
			fmt.Fprintf(&b, "skip  %s (awaits %s)\n", report.InertLine(s.ID), report.InertLine(s.Awaiting))
			continue
		case Replaced:
			fmt.Fprintf(&b, "skip  %s (replaced)\n", report.InertLine(s.ID))
			continue
		case Passed:
			if r.Counts.Total > MaxListed && len(s.Lines()) == 0 {
				unlisted++
				continue
			}
		case Failed, Errored:
		}
		fmt.Fprintf(&b, "%s  %s (%.0f ms)\n", style.Passed(s.Status == Passed), report.InertLine(s.ID), s.ElapsedMS)
		for line := range strings.Lines(strings.TrimSpace(s.Failure + "\n" + strings.Join(s.Lines(), "\n"))) {
			fmt.Fprintln(&b, report.Inert(fmt.Sprintf("      %.2000s", strings.TrimSuffix(line, "\n"))))
		}
	}
	if unlisted > 0 {
		fmt.Fprintf(&b, "%s  %s, which --format json lists\n", style.Passed(true), decide.Count(unlisted, "scenario"))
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
