package workbench

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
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
	// Features are those that the scenarios await, by name.
	Features []Feature `json:"features"`
}

// Feature is the scenarios that await one.
type Feature struct {
	Name      string   `json:"name"`
	Scenarios []Listed `json:"scenarios"`
}

// Listed is one scenario. One that cannot load has no priority.
type Listed struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	wire.Meta
	// Failure is set in a list of what is pending.
	Failure string `json:"failure,omitempty"`
}

// List returns the scenarios among the files.
func List(service string, files []runner.Inspection, holdouts int) Listing {
	listed := []Listed{}
	for _, file := range files {
		if !file.Helper {
			listed = append(listed, Listed{ID: file.ID, Path: file.Path, Meta: file.Meta})
		}
	}
	return listingOf(service, listed, holdouts)
}

// Pending lists the scenarios that await a feature, and failed in a run.
func Pending(ran *Results, holdouts int) Listing {
	listed := []Listed{}
	for _, s := range ran.Scenarios {
		if s.Status == Awaiting {
			listed = append(listed, Listed{s.ID, s.Path, s.Meta, s.Failure})
		}
	}
	return listingOf(ran.Service, listed, holdouts)
}

func listingOf(service string, listed []Listed, holdouts int) Listing {
	l := Listing{report.SchemaVersion, service, listed, holdouts, []Feature{}}
	byFeature := map[string][]Listed{}
	for _, s := range listed {
		if s.Awaiting != "" {
			byFeature[s.Awaiting] = append(byFeature[s.Awaiting], s)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byFeature)) {
		l.Features = append(l.Features, Feature{name, byFeature[name]})
	}
	return l
}

// WriteText writes a row for each, and those that await a feature under its name.
func (l Listing) WriteText(w io.Writer, _ report.Style) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(indent string, s Listed) {
		about := s.Title
		if len(s.Replaces) > 0 {
			about = strings.TrimSpace(about + " (replaces " + strings.Join(s.Replaces, ", ") + ")")
		}
		fmt.Fprintf(table, "%s%s\t%s\t%s\t%s\n", indent, report.InertLine(s.ID), cmp.Or(s.Priority, "does not load"),
			report.InertLine(strings.Join(s.Tags, ",")), report.InertLine(about))
	}
	for _, s := range l.Scenarios {
		if s.Awaiting == "" {
			row("", s)
		}
	}
	awaiting := 0
	for _, f := range l.Features {
		fmt.Fprintf(table, "Awaiting %s:\n", report.InertLine(f.Name))
		for _, s := range f.Scenarios {
			row("  ", s)
		}
		awaiting += len(f.Scenarios)
	}
	scenarios := decide.Count(len(l.Scenarios), "scenario")
	if awaiting > 0 {
		scenarios += fmt.Sprintf(" (%d awaiting %s)", awaiting, decide.Count(len(l.Features), "feature"))
	}
	fmt.Fprintf(table, "%s: %s, and %s\n", l.Service, scenarios, decide.Count(l.Holdouts, "sealed holdout"))
	return table.Flush()
}
