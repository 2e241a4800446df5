package report

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

const previewTitle = "The change's own config and scenarios, which do not count"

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
		name := s.ID
		if s.Feature != "" {
			name += " (awaits " + s.Feature + ")"
		}
		if s.Passed {
			lines = append(lines, "passed  "+brief(name))
		} else {
			lines = append(lines, "failed  "+brief(name), "  "+strings.ReplaceAll(clip(Inert(s.Failure), maxMessage), "\n", "\n  "))
		}
	}
	lines = andMore(lines, len(listed)-most)
	if p.Problem != "" {
		lines = append(lines, "scenarios: "+brief(p.Problem))
	}
	return lines
}
