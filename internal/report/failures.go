package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// failedTests returns the team's own tests that failed at least once, worst first.
func (v Report) failedTests() []result.Test {
	tests := slices.Clone(v.Result.Tests)
	slices.SortStableFunc(tests, func(a, b result.Test) int {
		return slices.Index(worstFirst, a.Outcome) - slices.Index(worstFirst, b.Outcome)
	})
	return tests
}

func heldAgainstChange(t result.Test) bool {
	return t.Outcome != decide.Flaky && t.Outcome != decide.AlreadyFailing
}

// testNote follows a test's check, in brackets.
func testNote(t result.Test) string {
	note := fmt.Sprintf("failed %d of %s", t.PR.Failed, decide.Count(t.PR.Total, "run"))
	if t.Baseline.Total > 0 {
		note += fmt.Sprintf(", %d of %d on the baseline", t.Baseline.Failed, t.Baseline.Total)
	}
	if !heldAgainstChange(t) {
		note += "; held against nobody"
	}
	return note
}

func testSection(t result.Test) string {
	section := fmt.Sprintf("\n**%s** %s (%s; %s)\n", Prose(string(t.Outcome)), Code(brief(t.ID)), Prose(t.Check), testNote(t))
	if text := strings.TrimSpace(t.Failure); text != "" {
		section += "\n" + codeBlock("text", clip(Inert(text), maxOutput))
	}
	return section
}

func failureSection(s result.Scenario) string {
	section := fmt.Sprintf("\n**%s** %s %s\n", Prose(string(s.Outcome)), Code(brief(s.ID)), scenarioNote(s))
	if text := strings.TrimSpace(s.Title + "\n" + s.Failure + "\n" + s.Hint); text != "" {
		section += "\n" + codeBlock("text", clip(Inert(text), maxOutput))
	}
	return section
}

// failures is some of the tests and scenarios that did not pass, and the titles that they are listed under.
type failures struct {
	tests                      []result.Test
	scenarios                  []result.Scenario
	testsTitle, scenariosTitle string
}

// failures returns those that are among the decision's reasons, or else all the others.
func (v Report) failures(amongReasons bool) failures {
	f := failures{v.failedTests(), v.notPassed(), "Tests that failed", "Scenarios that did not pass"}
	if !amongReasons {
		f.testsTitle, f.scenariosTitle = "Other tests that failed", "Other scenarios that did not pass"
	}
	f.tests = slices.DeleteFunc(f.tests, func(t result.Test) bool { return heldAgainstChange(t) != amongReasons })
	f.scenarios = slices.DeleteFunc(f.scenarios, func(s result.Scenario) bool {
		lowers := failsOnBothSides(s) && v.Decision.Has(decide.LowSatisfaction)
		return (lowers || len(result.ScenarioFindings([]result.Scenario{s})) > 0) != amongReasons
	})
	return f
}

func failsOnBothSides(s result.Scenario) bool {
	return s.Outcome == decide.AlreadyFailing && !s.Quarantined
}

func (f failures) write(b *strings.Builder, budget int) {
	if len(f.tests) > 0 {
		b.WriteString("\n#### " + f.testsTitle + "\n")
		// Many failed tests must not crowd out the scenarios.
		kept := min(len(f.scenarios), 1) * budget / 2
		budget -= kept
		writeWithin(b, &budget, f.tests, testSection)
		budget += kept
	}
	if len(f.scenarios) > 0 {
		b.WriteString("\n#### " + f.scenariosTitle + "\n")
		writeWithin(b, &budget, f.scenarios, failureSection)
	}
}
