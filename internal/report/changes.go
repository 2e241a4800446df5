package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// maxRequest and maxExcerpt are a little more than the runner makes.
const maxRequest, maxExcerpt = 1300, 800

func gravestFirst(changes result.ResponseDiff) []result.Change {
	return slices.SortedStableFunc(slices.Values(changes.List), func(a, b result.Change) int {
		return cmp.Or(cmp.Compare(a.ExpectedFor, b.ExpectedFor), a.Kind.Compare(b.Kind), cmp.Compare(a.Endpoint, b.Endpoint))
	})
}

func kindOf(c result.Change) string {
	if c.ExpectedFor != "" {
		return "expected for " + c.ExpectedFor + ":"
	}
	return string(c.Kind)
}

// SplitExpected sets apart the changes that a fulfilled feature accounts for.
func SplitExpected(all result.ResponseDiff) (unexpected, expected result.ResponseDiff) {
	for _, c := range all.List {
		if c.ExpectedFor == "" {
			unexpected.List = append(unexpected.List, c)
		} else {
			expected.List = append(expected.List, c)
		}
	}
	unexpected.Total, expected.Total = all.Total-all.Expected, all.Expected
	return unexpected, expected
}

const changesTitle = "Changed replies, before and after"

// beforeAndAfter shows a changed reply as the lines of a diff. There are none if the change has no excerpts that differ.
func beforeAndAfter(c result.Change) (lines []string) {
	if c.Before == c.After {
		return nil
	}
	split := func(excerpt string) []string {
		return strings.Split(clip(Inert(cmp.Or(excerpt, "(not there)")), maxExcerpt), "\n")
	}
	before, after := split(c.Before), split(c.After)
	shared, start, end := min(len(before), len(after)), 0, 0
	for start < shared && before[start] == after[start] {
		start++
	}
	for start+end < shared && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	add := func(sign string, some []string) {
		for _, line := range some {
			lines = append(lines, sign+" "+line)
		}
	}
	add(" ", before[:start])
	add("-", before[start:len(before)-end])
	add("+", after[start:len(after)-end])
	add(" ", after[len(after)-end:])
	return lines
}

// writeChanges shows as many changed replies as a budget of bytes allows, the gravest first.
func writeChanges(b *strings.Builder, title string, changes result.ResponseDiff, budget int) {
	if len(changes.List) == 0 {
		return
	}
	b.WriteString("\n#### " + title + "\n")
	writeWithin(b, &budget, gravestFirst(changes), func(c result.Change) string {
		section := fmt.Sprintf("\n**%s** %s\n", Prose(brief(cmp.Or(kindOf(c), "changed"))), Code(brief(c.Endpoint+": "+c.Message)))
		if lines := beforeAndAfter(c); lines != nil {
			section += "\n" + codeBlock("diff", strings.Join(lines, "\n"))
		}
		return section
	})
	if more := changes.Total - len(changes.List); more > 0 {
		fmt.Fprintf(b, "\nThe eval found %d more than it kept.\n", more)
	}
}

// changeLines lists up to most changed replies, the gravest first, each above the request that shows it.
func changeLines(changes result.ResponseDiff, most int, withExcerpts bool) (lines []string) {
	listed := gravestFirst(changes)
	listed = listed[:min(len(listed), most)]
	for i, c := range listed {
		line := c.Endpoint + ": " + c.Message
		if c.Kind != "" {
			line = kindOf(c) + " " + line
		}
		lines = append(lines, clip(InertLine(line), maxMessage))
		if withExcerpts {
			for _, excerpt := range beforeAndAfter(c) {
				lines = append(lines, "  "+excerpt)
			}
		}
		// A cut would spoil the request, and so would InertLine, which joins its spaces.
		request := Inert(strings.ReplaceAll(c.Request, "\n", " "))
		if request != "" && len(request) <= maxRequest && (i+1 == len(listed) || listed[i+1].Request != c.Request) {
			lines = append(lines, "  "+request)
		}
	}
	return andMore(lines, changes.Total-len(listed))
}

// andMore ends a list with the number of items that it leaves out, if there are any.
func andMore(lines []string, more int) []string {
	if more <= 0 {
		return lines
	}
	return append(lines, fmt.Sprintf("and %d more", more))
}

func explorationLine(x *result.Exploration) string {
	if x == nil {
		return ""
	}
	line := fmt.Sprintf("%s of the requests of %s", decide.Count(x.Variations, "variation"), decide.Count(x.Scenarios, "scenario"))
	if x.OutOfTime {
		line += "; time ran out before the rest"
	}
	return line
}
