package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/logtext"
)

// The passages, the changed replies and the failures each take up to a budget of bytes. A report may take what a job summary holds.
const (
	commentDetailBytes = 12_000
	reportDetailBytes  = 200_000
	maxMessage         = 400
	maxNext            = 1_000
	maxOutput          = 3_000
	maxListed          = 10
)

// Markdown returns the eval's public report.
func (v Report) Markdown() string {
	p := v.Result.Provenance
	table := "\n| Provenance | |\n|---|---|\n"
	for _, row := range [][2]string{
		{"Head", p.Head}, {"Judged tree", p.SubjectTree}, {"Baseline", p.Baseline}, {"Control", p.Control},
		{"Scenario set", p.ScenarioSet}, {"Seed", p.Seed}, {"Evaluator", p.Evaluator},
	} {
		table += fmt.Sprintf("| %s | %s |\n", row[0], Code(row[1]))
	}
	page := v.page()
	return page.front(reportDetailBytes) + page.rest(reportDetailBytes) + folded("Provenance", table)
}

func (v Report) heading() string {
	return fmt.Sprintf("### sigil: %s — %s\n", v.Decision.Verdict, v.summary())
}

// page is a report as Markdown. Its front has what a person must read and what an author must fix, and the rest is folded.
type page struct {
	Report
	reading Reading
}

func (v Report) page() page { return page{v, v.Reading()} }

// within returns the page in some bytes. What is folded gives way first.
func (p page) within(limit int) string {
	for budget := commentDetailBytes; budget > 0; budget /= 2 {
		front := p.front(budget)
		for _, restBudget := range []int{budget, budget / 4, 0} {
			if all := front + p.rest(restBudget); len(all) <= limit {
				return all
			}
		}
		if len(front) <= limit {
			return front
		}
	}
	return p.opening()
}

func (p page) opening() string { return p.heading() + "\n**To read:** " + p.reading.Summary + ".\n" }

func (p page) front(budget int) string {
	var b strings.Builder
	b.WriteString(p.opening())
	if p.reading.Extent != ReadNothing {
		p.writeFlagged(&b, budget)
	}
	p.failures(true).write(&b, budget)
	if p.outputMatters() {
		p.writeOutput(&b)
	}
	if p.Result.Holdouts.Failed() > 0 {
		p.writeHoldouts(&b)
	}
	p.writeReasons(&b, "What stands in the way", slices.DeleteFunc(slices.Clone(p.Decision.Reasons), p.folds))
	if p.mustBeFixed() {
		p.writeReproduce(&b)
	}
	if p.Decision.Verdict == decide.Allow {
		paragraph(&b, "Merge", p.Merge.Reason)
	}
	b.WriteString("\n" + p.subjectLine())
	return b.String()
}

func (p page) rest(budget int) string {
	var steps, b strings.Builder
	p.writeReasons(&steps, "", slices.DeleteFunc(slices.Clone(p.Decision.Reasons), func(r decide.Reason) bool { return !p.folds(r) }))
	if !p.mustBeFixed() {
		p.writeReproduce(&steps)
	}
	for _, warning := range p.Warnings[:min(len(p.Warnings), maxListed)] {
		paragraph(&b, "Warning", warning)
	}
	paragraph(&b, "Features", featuresLine(p.Result))
	paragraph(&b, "Added scenarios", addedLine(p.Result))
	paragraph(&b, "Coverage", coverageLine(p.Result.Coverage))
	paragraph(&b, "Mutation", mutationLine(p.Result.Mutation))
	paragraph(&b, "Exploration", explorationLine(p.Result.Exploration))
	if p.Result.Holdouts.Failed() == 0 {
		p.writeHoldouts(&b)
	}
	paragraph(&b, "Trust", p.trustLine())
	if p.reading.Extent == ReadNothing {
		p.writeFlagged(&b, budget)
	}
	_, expected := SplitExpected(p.Result.Diff)
	writeChanges(&b, "Replies that a fulfilled feature changes", expected, budget)
	p.failures(false).write(&b, budget)
	if !p.outputMatters() {
		p.writeOutput(&b)
	}
	const bytesPerItem = 2000
	writeSection(&b, "The requests that show the changed replies", changeLines(p.Result.Diff, budget/bytesPerItem, false))
	writeSection(&b, previewTitle, previewLines(p.Result.Preview, budget/bytesPerItem))
	title := "What the checks showed"
	if len(p.Warnings) > 0 {
		title += ", and " + decide.Count(len(p.Warnings), "warning")
	}
	return folded("Next steps for the author", steps.String()) + folded(title, b.String())
}

// folded hides some Markdown, which starts with a blank line, behind a title. It is "" if there is none.
func folded(title, markdown string) string {
	if markdown == "" {
		return ""
	}
	return fmt.Sprintf("\n<details><summary>%s</summary>\n%s\n</details>\n", title, markdown)
}

// Unfolded returns a report's Markdown with a heading in the place of each fold, for a page that shows no raw HTML.
func Unfolded(markdown []byte) []byte {
	return regexp.MustCompile(`(?m)^<details><summary>(.*)</summary>$`).ReplaceAll(markdown, []byte("#### $1"))
}

// folds reports whether the front of the page says enough of a reason without it.
func (p page) folds(r decide.Reason) bool {
	// A change can wait for the ledger or a freeze for ever, unless someone reads why.
	return r.Verdict != decide.Block && r.Code != decide.LedgerStale && r.Code != decide.Frozen && p.reading.accountsFor(r.Code)
}

func (p page) mustBeFixed() bool { return p.Decision.Verdict == decide.Block || p.reading.Failures > 0 }

func (p page) outputMatters() bool { return p.Decision.Verdict == decide.Block || !p.Result.Complete() }

func (p page) subjectLine() string {
	line := "Head"
	if p.Result.Service != "" {
		line = "Service " + Code(p.Result.Service) + ", head"
	}
	line += " " + Code(Short(p.Result.Provenance.Head))
	if p.Result.ID != "" {
		line += ", eval " + Code(p.Result.ID)
	}
	return line + ".\n"
}

// writeFlagged lists the passages and the changed replies.
func (p page) writeFlagged(b *strings.Builder, budget int) {
	groups := byConcern(p.reading.Passages)
	if others := p.otherFindings(); len(others) > 0 {
		groups = append(groups, others)
	}
	if len(groups) > 0 {
		b.WriteString("\n")
	}
	// The shortest lists take their share first, so that many of one concern cannot crowd out another, and none is wasted.
	written, left := make([]strings.Builder, len(groups)), budget
	order := make([]int, len(groups))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return len(groups[i]) - len(groups[j]) })
	for done, i := range order {
		writeWithin(&written[i], new(left/(len(groups)-done)), groups[i], p.itemLine)
		left -= written[i].Len()
	}
	for i := range written {
		b.WriteString(written[i].String())
	}
	if note := p.mergeNote(); note != "" {
		b.WriteString("\n" + note + "\n")
	}
	unexpected, _ := SplitExpected(p.Result.Diff)
	writeChanges(b, changesTitle, unexpected, budget)
}

func (p page) writeReasons(b *strings.Builder, title string, reasons []decide.Reason) {
	if len(reasons) == 0 {
		return
	}
	if title != "" {
		b.WriteString("\n#### " + title + "\n")
	}
	b.WriteString("\n")
	for _, r := range reasons {
		next := clip(InertLine(r.Next), maxNext)
		fmt.Fprintf(b, "- **%s** %s: %s\n  - Next: %s\n", r.Verdict, Code(string(r.Code)), Prose(brief(r.Message)), Prose(next))
	}
}

// writeReproduce offers the command only for what it can show, and so never for a holdout.
func (p page) writeReproduce(b *strings.Builder) {
	shows := func(r decide.Reason) bool { return r.Code.CausedByChange() && r.Code != decide.HoldoutFailed }
	if p.Reproduce == "" || !slices.ContainsFunc(p.Decision.Reasons, shows) {
		return
	}
	lead := "To reproduce this before you push, with no key or token:"
	if p.Decision.Has(decide.HoldoutFailed) {
		lead = "To reproduce all but the holdouts before you push, with no key or token:"
	}
	fmt.Fprintf(b, "\n%s\n\n%s", lead, codeBlock("sh", clip(Inert(p.Reproduce), maxMessage)))
}

func (p page) writeOutput(b *strings.Builder) {
	if output := Inert(p.Result.Output); output != "" {
		fmt.Fprintf(b, "\n#### %s\n\n%s", p.outputTitle(), codeBlock("text", logtext.Tail(output, maxOutput)))
	}
}

func (p page) writeHoldouts(b *strings.Builder) {
	h := p.Result.Holdouts
	paragraph(b, "Holdouts", holdoutLine(h))
	if len(h.Steps) > 0 {
		var lines []string
		for _, failed := range h.Steps[:min(len(h.Steps), maxListed)] {
			lines = append(lines, clip(failed.Label+"  "+strings.Join(failed.Steps, ", "), maxMessage))
		}
		b.WriteString("\n" + codeBlock("text", strings.Join(lines, "\n")))
	}
	if h.Started() && p.Recorded && len(p.KeyHolders) > 0 {
		fmt.Fprintf(b, "\nThe full report is sealed. %s opens it for %s.\n",
			Code("sigil-ci report "+p.Result.ID), Code(clip(strings.Join(p.KeyHolders, ", "), maxMessage)))
	}
}

func brief(text string) string { return clip(InertLine(text), maxMessage) }

func paragraph(b *strings.Builder, label, text string) {
	if text != "" {
		fmt.Fprintf(b, "\n**%s:** %s\n", label, Prose(brief(text)))
	}
}

func writeSection(b *strings.Builder, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(b, "\n#### %s\n\n%s", title, codeBlock("text", strings.Join(lines, "\n")))
	}
}

// writeWithin writes as many items as a budget of bytes allows, and counts the rest.
func writeWithin[T any](b *strings.Builder, budget *int, items []T, markdown func(T) string) {
	for i, item := range items {
		text := markdown(item)
		if len(text) > *budget {
			fmt.Fprintf(b, "\n…and %d more.\n\n", len(items)-i)
			return
		}
		*budget -= len(text)
		b.WriteString(text)
	}
}
