package report

import (
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// item is one thing for a person to read, and where, if it has a place.
type item struct {
	label   string
	at      decide.Lines
	message string
	// diff, if set, shows a fault.
	diff string
}

func aboutScenarios(c decide.Check) bool {
	return c.Name == decide.ScenariosCheck || c.Name == result.BehaviourCheck
}

// ownFindings returns a check's findings unless they are about scenarios, which have sections of their own.
func ownFindings(c decide.Check) []decide.Finding {
	if aboutScenarios(c) {
		return nil
	}
	return c.Untallied()
}

// byConcern returns the passages as items, in one group for each concern.
func byConcern(passages []Passage) (groups [][]item) {
	for i, p := range passages {
		if i == 0 || p.Concern != passages[i-1].Concern {
			groups = append(groups, nil)
		}
		last := len(groups) - 1
		groups[last] = append(groups[last], item{p.Label(), p.Lines, p.Message, p.Diff})
	}
	return groups
}

// otherFindings returns those that are no passage, and that no test, scenario or changed reply shows.
func (v Report) otherFindings() (items []item) {
	type testName struct{ check, id string }
	shown := map[testName]bool{}
	for _, t := range v.Result.Tests {
		shown[testName{t.Check, t.ID}] = heldAgainstChange(t)
	}
	for _, c := range v.Result.Checks {
		for _, f := range ownFindings(c) {
			asTest := (f.Code == decide.TestFailed || f.Code == decide.NewFlake) && shown[testName{c.Name, f.Subject}]
			asCoverage := f.Code == decide.ChangeNotRun && v.Result.Coverage != nil
			if !asTest && !asCoverage && concernOf(f) == "" {
				items = append(items, item{string(f.Code), f.Place(), f.Message, f.Diff})
			}
		}
	}
	return items
}

// coverageLine is "" if coverage was not measured.
func coverageLine(c *decide.Coverage) string {
	if c == nil {
		return ""
	}
	line := fmt.Sprintf("Ran %d of %s", c.RunLines, decide.Count(c.ChangedLines, "changed line"))
	switch {
	case len(c.Unmeasured) == 0 && c.ChangedLines == 0:
		return "No changed line needs to run"
	case len(c.Unmeasured) == 0:
		return line
	case c.ChangedLines == 0:
		return "No changed line could be measured"
	}
	return line + ", besides the files that nothing measures"
}

func (i item) text() string {
	text := i.label + ":"
	if i.at.File != "" {
		text += " " + i.at.String()
	}
	text = InertLine(text + " " + i.message)
	for line := range strings.Lines(i.diff) {
		text += "\n  " + InertLine(line)
	}
	return text
}

func (v Report) itemLine(i item) string {
	line := "- " + Prose(i.label) + ":"
	if i.at.File != "" {
		line += " " + v.linked(i.at)
	}
	line = strings.TrimSpace(line+" "+Prose(brief(i.message))) + "\n"
	if i.diff != "" {
		line += "\n" + codeBlock("diff", i.diff) + "\n"
	}
	return line
}
