package result

import "github.com/sigil-ci/sigil-ci/decide"

// Test is one of the team's own tests that failed at least once on the change. A command with no report counts as one test.
type Test struct {
	Check string `json:"check"`
	ID    string `json:"id"`
	// Outcome is regression, new_flake, flaky or already_failing. The last two are held against nobody.
	Outcome  decide.Outcome `json:"outcome"`
	PR       Runs           `json:"pr_runs"`
	Baseline Runs           `json:"baseline_runs"`
	// Failure is what it said the first time, in lines of untrusted text.
	Failure string `json:"failure,omitempty"`
}
