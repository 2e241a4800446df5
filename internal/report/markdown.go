package report

import (
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/logtext"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// The failures take up to one budget of bytes, and the lists of findings share another. A report may take what a job summary holds.
const (
	commentDetailBytes = 14_000
	reportDetailBytes  = 400_000
	maxMessage         = 400
	maxNext            = 800
	maxOutput          = 3_000
	maxListed          = 10
)

// Markdown returns the eval's public report.
func (v Report) Markdown() string {
	var b strings.Builder
	v.writeMarkdown(&b, reportDetailBytes)
	p := v.Result.Provenance
	b.WriteString("\n| Provenance | |\n|---|---|\n")
	for _, row := range [][2]string{
		{"Head", p.Head}, {"Judged tree", p.SubjectTree}, {"Baseline", p.Baseline}, {"Control", p.Control},
		{"Scenario set", p.ScenarioSet}, {"Seed", p.Seed}, {"Evaluator", p.Evaluator},
	} {
		fmt.Fprintf(&b, "| %s | %s |\n", row[0], Code(row[1]))
	}
	return b.String()
}

func (v Report) heading() string {
	return fmt.Sprintf("### sigil: %s — %s\n", v.Decision.Verdict, v.summary())
}

func (v Report) writeMarkdown(b *strings.Builder, budget int) {
	b.WriteString(v.heading() + "\n")
	if v.Result.Service != "" {
		fmt.Fprintf(b, "Service %s, head", Code(v.Result.Service))
	} else {
		b.WriteString("Head")
	}
	fmt.Fprintf(b, " %s", Code(Short(v.Result.Provenance.Head)))
	if v.Result.ID != "" {
		fmt.Fprintf(b, ", eval %s", Code(v.Result.ID))
	}
	b.WriteString(".\n")
	if len(v.Decision.Reasons) > 0 {
		b.WriteString("\n")
	}
	for _, r := range v.Decision.Reasons {
		next := clip(InertLine(r.Next), maxNext)
		fmt.Fprintf(b, "- **%s** %s: %s\n  - Next: %s\n", r.Verdict, Code(string(r.Code)), Prose(brief(r.Message)), Prose(next))
	}
	paragraph(b, "Coverage", coverageLine(v.Result.Coverage))
	paragraph(b, "Mutation", mutationLine(v.Result.Mutation))
	paragraph(b, "Exploration", explorationLine(v.Result.Exploration))
	lists := v.lists()
	for _, l := range lists {
		v.writeList(b, l, budget/len(lists))
	}
	if note := v.mergeNote(); note != "" {
		b.WriteString("\n" + note + "\n")
	}
	v.writeFailures(b, budget)
	if output := Inert(v.Result.Output); output != "" {
		fmt.Fprintf(b, "\n#### %s\n\n%s", v.outputTitle(), codeBlock("text", logtext.Tail(output, maxOutput)))
	}
	for _, aside := range v.asides(budget / 2000) {
		fmt.Fprintf(b, "\n#### %s\n\n%s", aside.title, codeBlock("text", strings.Join(aside.lines, "\n")))
	}
	v.writeHoldouts(b)
	paragraph(b, "Trust", v.trustLine())
	if v.Decision.Verdict == decide.Allow {
		paragraph(b, "Merge", v.Merge.Reason)
	}
	for _, warning := range v.Warnings[:min(len(v.Warnings), maxListed)] {
		paragraph(b, "Warning", warning)
	}
}

func brief(text string) string { return clip(InertLine(text), maxMessage) }

func paragraph(b *strings.Builder, label, text string) {
	if text != "" {
		fmt.Fprintf(b, "\n**%s:** %s\n", label, Prose(brief(text)))
	}
}

func (v Report) writeFailures(b *strings.Builder, budget int) {
	tests, scenarios := v.failedTests(), v.notPassed()
	if len(tests) > 0 {
		b.WriteString("\n#### Tests that failed\n")
		// Many failed tests must not crowd out the scenarios.
		kept := min(len(scenarios), 1) * budget / 2
		budget -= kept
		writeWithin(b, &budget, tests, testSection)
		budget += kept
	}
	if len(scenarios) > 0 {
		b.WriteString("\n#### Scenarios that did not pass\n")
		writeWithin(b, &budget, scenarios, failureSection)
	}
	if v.Reproduce != "" && (len(scenarios) > 0 || v.testsFail()) {
		fmt.Fprintf(b, "\nTo reproduce, in a clone:\n\n%s", codeBlock("sh", brief(v.Reproduce)))
	}
}

func failureSection(s result.Scenario) string {
	section := fmt.Sprintf("\n**%s** %s %s\n", Prose(string(s.Outcome)), Code(s.ID), scenarioNote(s))
	if text := strings.TrimSpace(s.Title + "\n" + s.Failure + "\n" + s.Hint); text != "" {
		section += "\n" + codeBlock("text", text)
	}
	return section
}

func (v Report) writeHoldouts(b *strings.Builder) {
	h := v.Result.Holdouts
	paragraph(b, "Holdouts", holdoutLine(h))
	if len(h.Steps) > 0 {
		var lines []string
		for _, failed := range h.Steps[:min(len(h.Steps), maxListed)] {
			lines = append(lines, clip(failed.Label+"  "+strings.Join(failed.Steps, ", "), maxMessage))
		}
		b.WriteString("\n" + codeBlock("text", strings.Join(lines, "\n")))
	}
	if h.Started() && v.Recorded && len(v.KeyHolders) > 0 {
		fmt.Fprintf(b, "\nThe full report is sealed. %s opens it for %s.\n",
			Code("sigil-ci report "+v.Result.ID), Code(clip(strings.Join(v.KeyHolders, ", "), maxMessage)))
	}
}
