package calibration

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

const minute = "2006-01-02 15:04"

// Meaning says what the level and the mode let the gate do.
func (s Summary) Meaning() string {
	switch {
	case s.Freeze != nil:
		return report.InertLine(fmt.Sprintf("The gate allows nothing: %s froze the service (%s).", s.Freeze.By, s.Freeze.Reason))
	case s.Mode != decide.ModeAuto && s.Level >= decide.TrustMedium:
		return `The gate has earned the right to allow, and will once mode is "auto".`
	case s.Level < decide.TrustMedium:
		return "The gate allows nothing yet: that needs MEDIUM trust and auto mode."
	case s.Level == decide.TrustMedium:
		return "The gate may allow a change without findings, unless it touches an r3 path."
	}
	return "The gate may allow any change without findings."
}

// Limits lists what holds the level below the one that the samples give.
func (s Summary) Limits() (lines []string) {
	for _, c := range s.Caps {
		lines = append(lines, report.InertLine(fmt.Sprintf("Incident %s caps trust at %s.", c.Incident, c.Level)))
	}
	if s.Decay > 0 {
		lines = append(lines, fmt.Sprintf("Time with no sample has cost %s of the %s that was earned.",
			decide.Count(s.Decay, "level"), s.Earned))
	}
	return lines
}

// Bound says how bad the gate could still be.
func (s Summary) Bound() string {
	if s.Counts.Samples == 0 {
		return "With no sample, nothing is known about the bad rate."
	}
	return fmt.Sprintf("With 95%% confidence the bad rate is at most %s; max_bad_rate is %s.",
		decide.Percent(s.BadRateBound), decide.Percent(s.MaxBadRate))
}

// WriteText writes the standing for a terminal.
func (s Summary) WriteText(w io.Writer, _ report.Style) error {
	b := bufio.NewWriter(w)
	fmt.Fprintf(b, "%s: trust is %s (mode: %s)\n", s.Service, s.Level, s.Mode)
	fmt.Fprintln(b, strings.Join(slices.Concat([]string{s.Meaning()}, s.Limits(), []string{s.Missing}), "\n"))
	fmt.Fprintf(b, "\nThe latest %s: %d good, %d bad, %s; %d more still settling.\n%s\n\n",
		decide.Count(s.Counts.Samples, "sample"), s.Counts.Good, s.Counts.Bad, decide.Count(s.Counts.Disagreements, "disagreement"),
		s.Settling, s.Bound())
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "The gate said\tMerged\tMerged, then undone\tObjected to\tClosed\n")
	for _, row := range s.Table {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\n", row.Label(), row.Merged, row.Undone, row.Objected, row.Closed)
	}
	_ = table.Flush() // b keeps an error for its own Flush
	fmt.Fprintf(b, "\n%s\n", s.Headline())
	_ = s.Reasons.WriteTable(b, "Pull requests")
	for i, list := range [][]Sample{s.Bad, s.Disagreements} {
		if len(list) > 0 {
			fmt.Fprintf(b, "\n%s\n", []string{"Bad", "Disagreements"}[i])
		}
		for _, sample := range list {
			fmt.Fprintln(b, strings.TrimRight(fmt.Sprintf("  %s  %s  %s", day(sample.Time), sample.headline(), sample.URL), " "))
		}
	}
	return b.Flush()
}

// timeline holds the events and the samples that were not good, oldest first.
func (h History) timeline() []Event {
	events := slices.Clone(h.Events)
	for _, s := range h.Samples {
		if s.Class != trust.Good {
			events = append(events, Event{Time: s.Time, Text: fmt.Sprintf("%s (%s)", s.headline(), s.Class), URL: s.URL})
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return events
}

// WriteText writes the history for a terminal. Good samples are only counted.
func (h History) WriteText(w io.Writer, _ report.Style) error {
	b := bufio.NewWriter(w)
	fmt.Fprintf(b, "%s: trust is %s, after %s (times are UTC)\n", h.Service, h.Level, decide.Count(len(h.Samples), "sample"))
	for _, e := range h.timeline() {
		fmt.Fprintln(b, strings.TrimRight(fmt.Sprintf("%s  %s  %s", e.Time.UTC().Format(minute), e.Text, e.URL), " "))
	}
	return b.Flush()
}
