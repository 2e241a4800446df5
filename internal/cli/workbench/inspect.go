package workbench

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Listing is a service's scenarios.
type Listing struct {
	SchemaVersion int      `json:"schema_version"`
	Service       string   `json:"service"`
	Scenarios     []Listed `json:"scenarios"`
	// Holdouts counts those that are not listed.
	Holdouts int `json:"holdouts"`
}

// Listed is one scenario. One that cannot load has no priority.
type Listed struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	wire.Meta
}

// List returns the scenarios among the files.
func List(service string, files []runner.Inspection, holdouts int) Listing {
	l := Listing{report.SchemaVersion, service, []Listed{}, holdouts}
	for _, file := range files {
		if !file.Helper {
			l.Scenarios = append(l.Scenarios, Listed{file.ID, file.Path, file.Meta})
		}
	}
	return l
}

// WriteText writes a row for each.
func (l Listing) WriteText(w io.Writer, _ report.Style) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, s := range l.Scenarios {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", report.InertLine(s.ID), cmp.Or(s.Priority, "does not load"),
			report.InertLine(strings.Join(s.Tags, ",")), report.InertLine(s.Title))
	}
	fmt.Fprintf(table, "%s: %s, and %s\n", l.Service,
		decide.Count(len(l.Scenarios), "scenario"), decide.Count(l.Holdouts, "sealed holdout"))
	return table.Flush()
}

// Lint is what is wrong with a service's files.
type Lint struct {
	SchemaVersion int             `json:"schema_version"`
	Service       string          `json:"service"`
	Files         int             `json:"files"`
	Errors        int             `json:"errors"`
	Remarks       []runner.Remark `json:"remarks"`
}

// LintOf gathers the files' remarks.
func LintOf(service string, files []runner.Inspection) Lint {
	l := Lint{SchemaVersion: report.SchemaVersion, Service: service, Files: len(files), Remarks: []runner.Remark{}}
	for _, file := range files {
		for _, remark := range file.Remarks {
			l.Remarks = append(l.Remarks, remark)
			if remark.Error {
				l.Errors++
			}
		}
	}
	return l
}

// WriteText writes a line for each remark.
func (l Lint) WriteText(w io.Writer, _ report.Style) error {
	var b strings.Builder
	for _, remark := range l.Remarks {
		severity := "warning:"
		if remark.Error {
			severity = "error:"
		}
		fmt.Fprintln(&b, severity, report.InertLine(remark.Message))
	}
	fmt.Fprintf(&b, "%s: %s and %s in %s\n", l.Service,
		decide.Count(l.Errors, "error"), decide.Count(len(l.Remarks)-l.Errors, "warning"), decide.Count(l.Files, "file"))
	_, err := io.WriteString(w, b.String())
	return err
}
