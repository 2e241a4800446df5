package report

import (
	"fmt"
	"slices"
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

// list is a titled list of items.
type list struct {
	title string
	items []item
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

// lists returns the findings that no other section shows, and what never ran.
func (v Report) lists() []list {
	type testName struct{ check, id string }
	shown := map[testName]bool{}
	for _, t := range v.Result.Tests {
		shown[testName{t.Check, t.ID}] = heldAgainstChange(t)
	}
	// Each kind has a list, so that many of one cannot crowd out another.
	const weakened, scanned, unchecked, other = 0, 1, 2, 3
	lists := []list{
		{title: "Tests that were weakened"}, {title: "What scanners found"}, {title: "Changes that nothing checked"}, {title: "Findings"},
	}
	for _, c := range v.Result.Checks {
		for _, f := range ownFindings(c) {
			asTest := (f.Code == decide.TestFailed || f.Code == decide.NewFlake) && shown[testName{c.Name, f.Subject}]
			in := other
			switch {
			case asTest, f.Code == decide.ChangeNotRun && v.Result.Coverage != nil && f.Kind != decide.KindDropped:
				continue
			case f.Code == decide.TestsWeakened:
				in = weakened
			case f.Code == decide.ScanFinding:
				in = scanned
			case f.Code == decide.ChangeNotChecked:
				in = unchecked
			}
			lists[in].items = append(lists[in].items, item{string(f.Code), f.Place(), f.Message, f.Diff})
		}
	}
	if lists[unchecked].items == nil {
		lists[unchecked].items = unnoticed(v.Result.Mutation)
	}
	return slices.DeleteFunc(append(lists, list{"Changes that nothing ran", v.notRun()}), func(l list) bool { return len(l.items) == 0 })
}

// notRun comes from the coverage and not the findings, as it is shown even where the config tolerates it.
func (v Report) notRun() (items []item) {
	c := v.Result.Coverage
	if c == nil {
		return nil
	}
	for _, at := range c.Unrun {
		if at.Side == decide.OnBaseline {
			items = append(items, item{label: "deleted, and never ran", at: at})
		} else {
			items = append(items, item{label: "never ran", at: at})
		}
	}
	for _, file := range c.Unmeasured {
		items = append(items, item{label: "nothing measures", at: decide.Lines{File: file, Side: decide.OnPR}})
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

func (v Report) writeList(b *strings.Builder, l list, budget int) {
	fmt.Fprintf(b, "\n#### %s\n\n", l.title)
	writeWithin(b, &budget, l.items, func(i item) string {
		line := "- " + Prose(i.label) + ":"
		if i.at.File != "" {
			line += " " + v.linked(i.at)
		}
		line = strings.TrimSpace(line+" "+Prose(brief(i.message))) + "\n"
		if i.diff != "" {
			line += "\n" + codeBlock("diff", i.diff) + "\n"
		}
		return line
	})
}

// writeWithin writes as many items as a budget of bytes allows, and counts the rest.
func writeWithin[T any](b *strings.Builder, budget *int, items []T, markdown func(T) string) {
	for i, item := range items {
		text := markdown(item)
		if len(text) > *budget {
			fmt.Fprintf(b, "\n…and %d more.\n", len(items)-i)
			return
		}
		*budget -= len(text)
		b.WriteString(text)
	}
}
