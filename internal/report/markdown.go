package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/logtext"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// The byte budgets of a comment's parts add up to less than GitHub's limit of
// 65,536 characters. A report may take what a job summary holds.
const (
	commentFailureBytes = 14_000
	commentJSONBytes    = 20_000
	reportFailureBytes  = 900_000
	maxMessage          = 400
	maxOutput           = 3_000
	maxListed           = 10
)

// MarkerPrefix opens every comment that the gate writes.
const MarkerPrefix = "<!-- sigil-ci"

// Marker returns the first line of a service's comment.
func Marker(service string) string { return MarkerPrefix + ":" + service + " -->" }

// Markdown returns the eval's public report.
func (v Report) Markdown() string {
	var b strings.Builder
	v.writeMarkdown(&b, reportFailureBytes)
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

// Summary returns the report, short enough for a check run.
func (v Report) Summary() string {
	var b strings.Builder
	v.writeMarkdown(&b, commentFailureBytes)
	return b.String()
}

// Comment returns the pull request's comment: the report, and the same facts as JSON.
func (v Report) Comment() (string, error) {
	var b strings.Builder
	b.WriteString(Marker(v.Result.Service) + "\n")
	v.writeMarkdown(&b, commentFailureBytes)
	if v.ReportURL != "" {
		fmt.Fprintf(&b, "\n[Full report](%s)\n", v.ReportURL)
	}
	facts, err := v.commentJSON()
	if err != nil {
		return "", err
	}
	fmt.Fprintf(&b, "\n<details><summary>JSON</summary>\n\n%s\n</details>\n", codeBlock("json", string(facts)))
	return b.String(), nil
}

// commentJSON lists the findings and the scenarios that did not pass, as many as fit.
func (v Report) commentJSON() ([]byte, error) {
	doc := v.Document()
	doc.Output, doc.Scenarios, doc.Reasons = "", orEmpty(v.notPassed()), slices.Clone(doc.Reasons)
	doc.Preview, doc.ResponseChanges = nil, doc.ResponseChanges[:min(len(doc.ResponseChanges), maxListed)]
	doc.Holdouts.Steps = doc.Holdouts.Steps[:min(len(doc.Holdouts.Steps), maxListed)]
	doc.Checks = slices.Clone(doc.Checks)
	for i := range doc.Reasons {
		doc.Reasons[i].Message, doc.Reasons[i].Next = brief(doc.Reasons[i].Message), brief(doc.Reasons[i].Next)
	}
	doc.DecideError, doc.Warnings = orNull(brief(v.Decision.Failure)), slices.Clone(doc.Warnings[:min(len(doc.Warnings), maxListed)])
	for i, warning := range doc.Warnings {
		doc.Warnings[i] = brief(warning)
	}
	for {
		facts, err := marshalInert(doc)
		var longest *[]decide.Finding
		most := len(doc.Scenarios)
		for i := range doc.Checks {
			if findings := &doc.Checks[i].Findings; len(*findings) >= most {
				longest, most = findings, len(*findings)
			}
		}
		switch {
		case err != nil || len(facts) <= commentJSONBytes || most+len(doc.ResponseChanges) == 0:
			return facts, err
		case len(doc.ResponseChanges) > most:
			doc.ResponseChanges = doc.ResponseChanges[:len(doc.ResponseChanges)/2]
		case longest != nil:
			*longest = (*longest)[:most/2]
		default:
			doc.Scenarios = doc.Scenarios[:most/2]
		}
	}
}

func (v Report) heading() string {
	return fmt.Sprintf("### sigil: %s — %s\n", v.Decision.Verdict, v.summary())
}

func (v Report) writeMarkdown(b *strings.Builder, failureBytes int) {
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
		fmt.Fprintf(b, "- **%s** %s: %s\n  - Next: %s\n", r.Verdict, Code(string(r.Code)), Prose(brief(r.Message)), Prose(brief(r.Next)))
	}
	v.writeFailures(b, failureBytes)
	if output := Inert(v.Result.Output); output != "" {
		fmt.Fprintf(b, "\n#### The service's last output\n\n%s", codeBlock("text", logtext.Tail(output, maxOutput)))
	}
	for _, aside := range v.asides(failureBytes / 2000) {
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
	listed := v.notPassed()
	if len(listed) == 0 {
		return
	}
	b.WriteString("\n#### Scenarios that did not pass\n")
	for i, s := range listed {
		section := failureSection(s)
		if budget -= len(section); budget < 0 {
			fmt.Fprintf(b, "\n…and %d more.\n", len(listed)-i)
			break
		}
		b.WriteString(section)
	}
	if v.Reproduce != "" {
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
