package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/logtext"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// Style says how text is shown.
type Style struct{ Colour bool }

const (
	red    = "31"
	green  = "32"
	yellow = "33"
)

func (s Style) paint(colour, word string) string {
	if !s.Colour {
		return word
	}
	return "\x1b[1;" + colour + "m" + word + "\x1b[0m"
}

// Verdict returns a verdict's name, in its colour.
func (s Style) Verdict(v decide.Verdict) string {
	return s.paint(map[decide.Verdict]string{decide.Allow: green, decide.Review: yellow, decide.Block: red}[v], v.String())
}

// Passed returns "ok" or "FAIL", in its colour and four columns wide.
func (s Style) Passed(passed bool) string {
	if passed {
		return s.paint(green, "ok") + "  "
	}
	return s.paint(red, "FAIL")
}

// WriteText writes the verdict for a terminal: the answer, the reasons, the next step.
func (v Report) WriteText(w io.Writer, style Style) error {
	var b strings.Builder
	title := heading(v.Subject, v.Result)
	if v.Local {
		title = fmt.Sprintf("%s against %s (%s)", v.Subject, cmp.Or(Short(v.Result.Provenance.Baseline), "no baseline"), v.Result.Service)
	}
	fmt.Fprintf(&b, "%s: %s\n", title, v.summary())
	width := 0
	for _, r := range v.Decision.Reasons {
		width = max(width, len(r.Code))
	}
	for _, r := range v.Decision.Reasons {
		fmt.Fprintf(&b, "  %-*s  %s\n", width, r.Code, InertLine(r.Message))
	}
	reading := v.Reading()
	if reading.Extent != ReadNothing {
		labelled(&b, "To read", reading.Summary)
	}
	v.writeDetails(&b, reading.Passages)
	for _, step := range v.nextSteps() {
		labelled(&b, "Next", step)
	}
	labelled(&b, "Resolved", v.Resolution)
	labelled(&b, "Trust", v.trustLine())
	switch allowed := v.Decision.Verdict == decide.Allow; {
	case v.Local && allowed:
		labelled(&b, "Next", "push it; whether it merges unread also depends on the holdouts, the mode and trust")
	case allowed:
		labelled(&b, "Merge", v.Merge.Reason)
	}
	if !v.Local {
		labelled(&b, "Eval", v.evalLine())
	}
	labelled(&b, "Report", v.ReportURL)
	for _, warning := range v.Warnings {
		labelled(&b, "Warning", warning)
	}
	_, err := io.WriteString(w, style.Verdict(v.Decision.Verdict)+"  "+Inert(b.String()))
	return err
}

func heading(subject string, r result.Result) string {
	text := InertLine(subject) + " at " + Short(r.Provenance.Head)
	if r.Service != "" {
		text += " (" + r.Service + ")"
	}
	return text
}

func labelled(b *strings.Builder, label, text string) {
	if text != "" {
		fmt.Fprintf(b, "%s: %s\n", label, InertLine(text))
	}
}

// writeDetails lists the tests and scenarios that did not pass, the passages and other findings, the holdouts and the service's output.
func (v Report) writeDetails(b *strings.Builder, passages []Passage) {
	start := b.Len()
	for _, t := range v.failedTests() {
		fmt.Fprintf(b, "\n  %s  %s  (%s; %s)\n", t.Outcome, InertLine(t.ID), t.Check, testNote(t))
		indented(b, t.Failure)
	}
	for _, s := range v.notPassed() {
		fmt.Fprintf(b, "\n  %s  %s  %s\n", s.Outcome, InertLine(s.ID), scenarioNote(s))
		indented(b, s.Failure)
		indented(b, s.Hint)
	}
	if output := v.Result.Output; output != "" {
		if v.Local {
			output = logtext.Tail(output, maxOutput) // an access log would push the failure off the screen; JSON has it all
		}
		fmt.Fprintf(b, "\n  %s:\n", v.outputTitle())
		indented(b, output)
	}
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(b, "\n  %s:\n", title)
			indented(b, strings.Join(lines, "\n"))
		}
	}
	var flagged []string
	for _, item := range slices.Concat(append(byConcern(passages), v.otherFindings())...) {
		flagged = append(flagged, item.text())
	}
	section("What the checks flagged", flagged)
	section(changesTitle, changeLines(v.Result.Diff, math.MaxInt, true))
	section(previewTitle, previewLines(v.Result.Preview, math.MaxInt))
	if b.Len() > start {
		b.WriteString("\n")
	}
	labelled(b, "Features", featuresLine(v.Result))
	labelled(b, "Added scenarios", addedLine(v.Result))
	labelled(b, "Coverage", coverageLine(v.Result.Coverage))
	labelled(b, "Mutation", mutationLine(v.Result.Mutation))
	labelled(b, "Exploration", explorationLine(v.Result.Exploration))
	labelled(b, "Holdouts", holdoutLine(v.Result.Holdouts))
	for _, h := range v.Result.Holdouts.Steps {
		fmt.Fprintf(b, "  %s  %s\n", h.Label, strings.Join(h.Steps, ", "))
	}
}

// outputTitle names no service if the scenarios were skipped, as the output may then be a build's or a command's.
func (v Report) outputTitle() string {
	for _, c := range v.Result.Checks {
		if c.Name == decide.ScenariosCheck && c.Status == decide.CheckSkipped {
			return "The last output"
		}
	}
	return "The service's last output"
}

func indented(b *strings.Builder, text string) {
	for line := range strings.Lines(text) {
		b.WriteString("    " + strings.TrimSuffix(line, "\n") + "\n")
	}
}

func scenarioNote(s result.Scenario) string {
	note := fmt.Sprintf("%s; failed %d of %d runs, %d of %d on the baseline",
		s.Priority, s.PR.Failed, s.PR.Total, s.Baseline.Failed, s.Baseline.Total)
	if s.Intended {
		note += "; edited by this change"
	}
	if s.Quarantined {
		note += "; quarantined"
	}
	return "(" + note + ")"
}

func holdoutLine(h result.Holdouts) string {
	switch h.State {
	case result.HoldoutsRan:
		failed := fmt.Sprintf("%d of %d failed", h.Failed(), h.Total-h.Uncounted())
		switch uncounted := fmt.Sprintf("%d awaiting a feature or replaced, and so not counted", h.Uncounted()); h.Uncounted() {
		case 0:
			return failed
		case h.Total:
			return uncounted
		default:
			return failed + "; " + uncounted
		}
	case result.HoldoutsWithheld:
		return "results withheld"
	case result.HoldoutsSkipped, result.HoldoutsUnavailable, result.HoldoutsExhausted:
		return fmt.Sprintf("%d not run", h.Total)
	default:
		return ""
	}
}

func (v Report) trustLine() string {
	if v.Trust.Missing == "" {
		if v.Trust.Level == decide.TrustNone {
			return "" // the ledger was not read
		}
		return v.Trust.Level.String()
	}
	return fmt.Sprintf("%s; %s", v.Trust.Level, v.Trust.Missing)
}

func (v Report) evalLine() string {
	line := v.Result.ID
	if v.Result.ReusedFrom != "" {
		line += ", with the results of " + v.Result.ReusedFrom
	}
	if v.DryRun && line != "" {
		line += " (dry run: nothing was recorded)"
	}
	return line
}
