package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// maxRequest is a little more than the runner makes.
const maxRequest = 1300

// changeLines lists up to most changed replies, the gravest first, each above the request that shows it.
func changeLines(changes result.ResponseDiff, most int) (lines []string) {
	listed := slices.Clone(changes.List)
	slices.SortStableFunc(listed, func(a, b result.Change) int {
		return cmp.Or(a.Kind.Compare(b.Kind), cmp.Compare(a.Endpoint, b.Endpoint))
	})
	listed = listed[:min(len(listed), most)]
	for i, c := range listed {
		line := c.Endpoint + ": " + c.Message
		if c.Kind != "" {
			line = string(c.Kind) + " " + line
		}
		lines = append(lines, clip(InertLine(line), maxMessage))
		// A cut would spoil the request, and so would InertLine, which joins its spaces.
		request := Inert(strings.ReplaceAll(c.Request, "\n", " "))
		if request != "" && len(request) <= maxRequest && (i+1 == len(listed) || listed[i+1].Request != c.Request) {
			lines = append(lines, "  "+request)
		}
	}
	if more := changes.Total - len(listed); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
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

// previewLines shows up to most scenarios, those that failed first.
func previewLines(p *result.Preview, most int) (lines []string) {
	if p == nil {
		return nil
	}
	if p.Config != "" {
		lines = append(lines, "config: "+brief(p.Config))
	}
	listed := slices.Concat(
		slices.DeleteFunc(slices.Clone(p.Scenarios), func(s result.Previewed) bool { return s.Passed }),
		slices.DeleteFunc(slices.Clone(p.Scenarios), func(s result.Previewed) bool { return !s.Passed }))
	for _, s := range listed[:min(len(listed), most)] {
		if s.Passed {
			lines = append(lines, "passed  "+brief(s.ID))
		} else {
			lines = append(lines, "failed  "+brief(s.ID), "  "+strings.ReplaceAll(clip(Inert(s.Failure), maxMessage), "\n", "\n  "))
		}
	}
	if more := len(listed) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	if p.Problem != "" {
		lines = append(lines, "scenarios: "+brief(p.Problem))
	}
	return lines
}

// section is a titled block of text from the change.
type section struct {
	title string
	lines []string
}

// asides returns what a verdict shows besides its outcomes, with up to most items in each.
func (v Report) asides(most int) []section {
	return slices.DeleteFunc([]section{
		{"Replies that changed where no assertion looks", changeLines(v.Result.Diff, most)},
		{"The change's own config and scenarios, which do not count", previewLines(v.Result.Preview, most)},
	}, func(s section) bool { return len(s.lines) == 0 })
}
