package workbench

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
)

// Lint is what is wrong with a service's files.
type Lint struct {
	SchemaVersion int             `json:"schema_version"`
	Service       string          `json:"service"`
	Files         int             `json:"files"`
	Errors        int             `json:"errors"`
	Remarks       []runner.Remark `json:"remarks"`
}

// LintOf gathers the remarks on some files of a set.
func LintOf(service string, files []runner.Inspection, set *scenario.Set) Lint {
	l := Lint{SchemaVersion: report.SchemaVersion, Service: service, Files: len(files), Remarks: []runner.Remark{}}
	for _, file := range files {
		for _, remark := range slices.Concat(file.Remarks, featureRemarks(file, files, set)) {
			l.Remarks = append(l.Remarks, remark)
			if remark.Error {
				l.Errors++
			}
		}
	}
	return l
}

// featureRemarks finds the uses of awaiting and replaces that would have no effect.
func featureRemarks(file runner.Inspection, all []runner.Inspection, set *scenario.Set) (remarks []runner.Remark) {
	if file.Meta.Awaiting == "" {
		return nil
	}
	remark := func(isError bool, format string, args ...any) {
		remarks = append(remarks, runner.Remark{Message: file.Path + ": " + fmt.Sprintf(format, args...), Error: isError})
	}
	has := func(files []scenario.File, id string) bool {
		return slices.ContainsFunc(files, func(f scenario.File) bool { return f.ID == id })
	}
	hidden := has(set.Holdouts, file.ID)
	sameFeature := func(other runner.Inspection) bool {
		return other.Meta.Awaiting == file.Meta.Awaiting && has(set.Visible, other.ID)
	}
	if hidden && !slices.ContainsFunc(all, sameFeature) {
		remark(false, "no visible scenario awaits %q, so no change is held to this one until it passes", file.Meta.Awaiting)
	}
	for _, id := range file.Meta.Replaces {
		switch {
		case id == file.ID:
			remark(true, "it cannot replace itself")
		case hidden && has(set.Visible, id):
			remark(true, "a holdout cannot replace the visible scenario %q: name that in a visible one", id)
		case !has(set.Visible, id) && !has(set.Holdouts, id):
			remark(false, "it replaces %q, which is no scenario's id: that is its path under the root, without .lua", id)
		}
	}
	return remarks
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
