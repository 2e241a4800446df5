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

// testsFail reports whether one of the team's own tests is held against the change, so that its author will want to run them.
func (v Report) testsFail() bool {
	return slices.ContainsFunc(v.Result.Tests, heldAgainstChange) ||
		v.Decision.Has(decide.TestFailed) || v.Decision.Has(decide.TestsWeakened)
}
