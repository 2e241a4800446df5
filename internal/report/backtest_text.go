package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// maxPastFindings is how many findings are shown under one reason. JSON has them all.
const maxPastFindings = 3

// WriteText lists the changes, and ends with what a team needs in order to decide whether to use the gate.
func (t Backtest) WriteText(w io.Writer, style Style) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: the last %s, as if in auto mode with full trust", t.Service, decide.Count(len(t.Changes), "change"))
	if t.LeftOut > 0 {
		fmt.Fprintf(&b, "; %s that only set up the gate left out", decide.Count(t.LeftOut, "commit"))
	}
	b.WriteString("\n\n")
	for _, c := range t.Changes {
		c.write(&b, style)
	}
	t.writeFates(&b)
	t.writeReasons(&b)
	t.writeMisses(&b, style)
	writeForecast(&b, t.Service, t.Trust)
	_, err := io.WriteString(w, b.String())
	return err
}

func (c PastChange) write(b *strings.Builder, style Style) {
	verdict, fate := style.Verdict(c.Decision)+strings.Repeat(" ", len("REVIEW")-len(c.Decision.String())), ""
	if !c.Affected {
		verdict = "-     "
	}
	if c.RevertedBy != nil {
		fate = "  [reverted by " + Short(*c.RevertedBy) + "]"
	} else if c.RepairedBy != nil {
		fate = "  [probably repaired by " + Short(c.RepairedBy.Commit) + "]"
	}
	fmt.Fprintf(b, "%s  %s  %s  %s%s\n", verdict, Short(c.Commit), c.MergedAt.Format(time.DateOnly), c.title(), fate)
	for _, r := range c.Reasons {
		fmt.Fprintf(b, "        %s: %s\n", r.Code, brief(r.Message))
		// The reason of change_not_run lists its files and lines itself.
		unsaid := slices.DeleteFunc(slices.Clone(c.Findings), func(f decide.Finding) bool {
			return f.Code != r.Code || f.Code == decide.ChangeNotRun || strings.Contains(r.Message, f.Located())
		})
		for _, f := range unsaid[:min(len(unsaid), maxPastFindings)] {
			text := f.Located()
			if strings.HasPrefix(f.Message, f.Place().String()+":") { // as a scenario's failure does
				text = f.Message
			}
			fmt.Fprintf(b, "          %s\n", clip(InertLine(text), 160))
		}
		if more := len(unsaid) - maxPastFindings; more > 0 {
			fmt.Fprintf(b, "          and %d more\n", more)
		}
	}
}

// title cuts a long subject, and keeps the number by which people know the change.
func (c PastChange) title() string {
	subject, number := InertLine(c.Subject), fmt.Sprintf(" (#%d)", c.PR)
	if words, numbered := strings.CutSuffix(subject, number); numbered {
		return clip(words, 60-len(number)) + number
	}
	return clip(subject, 60)
}

// writeTable writes a blank line, and then rows whose cells are parted by tabs.
func writeTable(b *strings.Builder, rows []string) {
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\n", strings.Join(rows, "\n"))
	_ = table.Flush() // a strings.Builder cannot fail
}

func (t Backtest) writeFates(b *strings.Builder) {
	s, rows := t.Summary, []string{"The gate would have said\tStayed\tReverted\tStayed, probably repaired"}
	add := func(name string, row Fates) {
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%d", name, row.Stayed, row.Reverted, row.Repaired))
	}
	add("ALLOW", s.Allow)
	add("REVIEW", s.Review)
	add("BLOCK", s.Block)
	if s.Unjudged != (Fates{}) {
		add("REVIEW, for lack of evidence", s.Unjudged)
	}
	if s.NotAffected != (Fates{}) {
		add("not affected", s.NotAffected)
	}
	writeTable(b, rows)
}

func (t Backtest) writeReasons(b *strings.Builder) {
	fmt.Fprintf(b, "\n%d of %s (%s) would have merged unread.\n", t.Unread.Changes, decide.Count(t.Unread.Of, "change"), t.Unread.Percent())
	_ = t.Reasons.WriteTable(b, "Changes") // a strings.Builder cannot fail
}

// writeMisses lists the changes that went wrong, and first those that the gate would have allowed.
func (t Backtest) writeMisses(b *strings.Builder, style Style) {
	list := func(heading string, of func(PastChange) bool) {
		for _, c := range t.Changes {
			if !c.Affected || !of(c) {
				continue
			}
			fmt.Fprintf(b, "%s  %s  %s\n", heading, Short(c.Commit), c.title())
			if heading = ""; c.RepairedBy != nil {
				fmt.Fprintf(b, "    by %s  %s, in %s\n",
					Short(c.RepairedBy.Commit), clip(InertLine(c.RepairedBy.Subject), 70),
					clip(InertLine(strings.Join(c.RepairedBy.Files, ", ")), 100))
			}
		}
	}
	allowed, warn := t.Summary.Allow, func(text string) string { return "\n" + style.paint(red, text) }
	list(warn("The gate would have allowed "+decide.Count(allowed.Reverted, "change")+" that did not stay.")+
		" Write a test or a scenario for each.\n",
		func(c PastChange) bool { return c.Decision == decide.Allow && c.RevertedBy != nil })
	list(warn("The gate would have allowed "+decide.Count(allowed.Repaired, "change")+" that a later fix probably repaired.")+
		" See what would have caught each.\n",
		func(c PastChange) bool { return c.Decision == decide.Allow && c.RepairedBy != nil })
	if allowed.Repaired+allowed.Reverted == 0 && t.Unread.Changes > 0 {
		b.WriteString("\nNo later fix was found for a change that the gate would have allowed.\n")
	}
	stopped := t.Summary.Review.Repaired + t.Summary.Block.Repaired + t.Summary.Unjudged.Repaired
	list("\nIt would have stopped "+decide.Count(stopped, "change")+" that a later fix probably repaired.\n",
		func(c PastChange) bool { return c.Decision != decide.Allow && c.RepairedBy != nil })
}

func writeForecast(b *strings.Builder, service string, f trust.Forecast) {
	switch {
	case f.Counts.Samples == 0:
		b.WriteString("\nTrust: none of these changes would have been a sample, so none would be earned. " +
			"A sample has no findings, and is not only r0 paths.\n")
		return
	case f.Configured == nil:
		b.WriteString("\nTrust: these changes span less than a day, which shows no pace. Try a larger --last.\n")
		return
	}
	fmt.Fprintf(b, "\nTrust: these changes would have given %s in %s. The gate allows nothing below MEDIUM.\n",
		decide.Count(f.Counts.Samples, "sample"), roughly(f.Days))
	rows := []string{"At this pace\twindow\ttrust_decay_days\tMEDIUM after\tHIGH after\tHeld after a pause\tBad rate, at most"}
	add := func(name string, o *trust.Outlook) {
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%s\t%s\t%d of %d\t%.1f%%", name, o.Window, o.DecayDays,
			roughly(float64(o.DaysToMedium)), roughly(float64(o.DaysToHigh)),
			o.AfterIdle, f.Counts.Good+f.Counts.Bad, 100*o.BadRateBound))
	}
	add("configured", f.Configured)
	if f.Suggested != nil {
		add("suggested", f.Suggested)
	}
	writeTable(b, rows)
	b.WriteString("\nThe bad rate is the 95% bound on reaching MEDIUM with no bad sample.\n" +
		"A pause of trust_decay_days costs a level until the next sample.\n")
	if o := f.Suggested; o != nil {
		fmt.Fprintf(b, "If the suggested bound is one that you can live with, set window = %d and trust_decay_days = %d in [policy.%s].\n",
			o.Window, o.DecayDays, tomlKey(service))
	}
	if f.TooManyBad {
		fmt.Fprintf(b, "%d of the samples would have been bad, which is over max_bad_rate: at that rate, trust would not hold.\n",
			f.Counts.Bad)
	}
	if f.TooManyDisagreements {
		fmt.Fprintf(b, "%s merged all the same, which is over max_human_override: at that rate, trust would hold only if people "+
			"overrode such changes as intended.\n", decide.Count(f.Counts.Disagreements, "BLOCK"))
	}
}

func tomlKey(name string) string {
	if strings.Contains(name, ".") {
		return `"` + name + `"`
	}
	return name
}

// roughly gives a number of days in the unit that a person would use.
func roughly(days float64) string {
	const month, year = 365.25 / 12, 365.25
	switch {
	case days < 2*month:
		return decide.Count(max(int(math.Round(days)), 1), "day")
	case days < 4*year:
		return decide.Count(int(math.Round(days/month)), "month")
	}
	return decide.Count(int(math.Round(days/year)), "year")
}
