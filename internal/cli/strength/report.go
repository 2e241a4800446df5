package strength

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// Report is how strong a suite is.
type Report struct {
	SchemaVersion int    `json:"schema_version"`
	Service       string `json:"service"`
	Seed          string `json:"seed"`
	// Score is Caught as a share of Tried. Faults also counts those beyond the budget, or with no clear result.
	Score     float64 `json:"score"`
	Caught    int     `json:"caught"`
	Tried     int     `json:"tried"`
	Faults    int     `json:"faults"`
	Survivors []Fault `json:"survivors"`
	// LeftOut lists the scenarios that do not pass twice in a row.
	LeftOut []string `json:"left_out"`
}

// WriteText gives the score, and the survivors by endpoint and field.
func (r Report) WriteText(w io.Writer, _ report.Style) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s: the scenarios caught %d of %s (%.0f%%)\n", r.Service, r.Caught, decide.Count(r.Tried, "fault"), 100*r.Score)
	if len(r.Survivors) > 0 {
		fmt.Fprint(table, "\nAn ALLOW does not cover these:")
	}
	var last Fault
	for _, f := range r.Survivors {
		if f.Endpoint != last.Endpoint {
			fmt.Fprintf(table, "\n%s", report.InertLine(f.Endpoint))
		}
		words := strings.ReplaceAll(string(f.Kind), "_", " ")
		if f.Endpoint == last.Endpoint && f.Field == last.Field {
			fmt.Fprint(table, ", "+words)
		} else {
			fmt.Fprintf(table, "\n  %s\t%s", cmp.Or(report.InertLine(f.Field), "(the reply)"), words)
		}
		last = f
	}
	fmt.Fprintln(table)
	if untried := r.Faults - r.Tried; untried > 0 {
		fmt.Fprintf(table, "%d more were beyond the budget, or had no clear result (--seed %s).\n", untried, report.InertLine(r.Seed))
	}
	if len(r.LeftOut) > 0 {
		fmt.Fprintf(table, "Left out, as they do not pass twice in a row: %s\n", report.InertLine(strings.Join(r.LeftOut, ", ")))
	}
	return table.Flush()
}
