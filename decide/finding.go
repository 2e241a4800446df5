package decide

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// The names of the checks whose outcomes are also counted in a [Tally].
const (
	ScenariosCheck = "scenarios"
	HoldoutsCheck  = "holdouts"
)

// CheckStatus is how a check ended.
type CheckStatus string

// The statuses. A check that finished has failed if it has a finding.
const (
	CheckPassed     CheckStatus = "passed"
	CheckFailed     CheckStatus = "failed"
	CheckIncomplete CheckStatus = "incomplete"
	CheckSkipped    CheckStatus = "skipped"
)

// Check is what came of one check. Stored results, JSON and Rego all have it in this form.
type Check struct {
	Name   string      `json:"name"`
	Status CheckStatus `json:"status"`
	// Seconds is nil where the time would tell the author something that is hidden.
	Seconds  *float64  `json:"seconds,omitempty"`
	Findings []Finding `json:"findings"`
	// Counted is true if the team's own tests ran here and some passed, which is evidence as a scenario is.
	Counted bool `json:"counted,omitempty"`
	// Tests counts the tests on the change, if the check's report names them.
	Tests *TestCounts `json:"tests,omitempty"`
	// AfterBlock is true if it, or a part of it, was skipped only because an earlier check had blocked the change.
	AfterBlock bool `json:"after_block,omitempty"`
}

// TestCounts sums up a check's tests. One that failed by chance has passed.
type TestCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Finished returns a check that ran to its end.
func Finished(name string, findings []Finding) Check {
	if len(findings) > 0 {
		return Check{Name: name, Status: CheckFailed, Findings: findings}
	}
	return WithoutFindings(name, CheckPassed)
}

// WithoutFindings returns a check that has only a status.
func WithoutFindings(name string, status CheckStatus) Check {
	return Check{Name: name, Status: status, Findings: []Finding{}} // Rego cannot count null
}

// Key tells a finding from the others of its check, in this eval and in any other. People
// accept findings by key, so it must differ for a worse finding, and hold nothing that varies by chance.
type Key struct {
	Code Code `json:"code"`
	// Subject is what the finding is about, such as a scenario, a test or a file.
	Subject string `json:"subject"`
	Kind    string `json:"kind,omitempty"`
	// Digest comes from [Digest], and stands for the content that is at fault.
	Digest string `json:"digest,omitempty"`
}

// Digest returns a short hash of text.
func Digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// Finding is one thing that a check holds against a change. The author can read all of it.
type Finding struct {
	Key
	Message string `json:"message"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	// EndLine is set if it is about several lines. OnBaseline is true if they are the baseline's, as deleted ones are.
	EndLine    int  `json:"end_line,omitempty"`
	OnBaseline bool `json:"on_baseline,omitempty"`
	// Diff, if set, shows a fault that went unnoticed: a line after "- " and, unless it was dropped, what it became after "+ ".
	Diff string `json:"diff,omitempty"`
	// Next replaces the code's usual next step, if set. [Decision.WithSteps] sets it on every finding.
	Next string `json:"next,omitempty"`
	// Count, if set, is how many findings this one stands for, where they cannot be listed.
	Count int `json:"count,omitempty"`
	// Blocks makes it a BLOCK, whatever its code gives otherwise.
	Blocks bool `json:"blocks,omitempty"`
}

// Validate returns an error unless the table of codes lists the finding's code as one that a check can give.
func (f Finding) Validate() error {
	if !f.Code.is(failure, difference) {
		return fmt.Errorf("a check gave %q, which is not the code of a check's finding", f.Code)
	}
	return nil
}

// Verdict returns what the finding gives by itself.
func (f Finding) Verdict() Verdict {
	if f.Blocks {
		return Block
	}
	return f.Code.row().verdict
}

// Place returns the lines that the finding is about. Their File is "" if it names none.
func (f Finding) Place() Lines {
	at := Lines{File: f.File, Line: f.Line, EndLine: max(f.Line, f.EndLine), Side: OnPR}
	if f.OnBaseline {
		at.Side = OnBaseline
	}
	return at
}

// Located returns the message after the file and the lines, where those are known.
func (f Finding) Located() string {
	if f.File == "" {
		return f.Message
	}
	return f.Place().String() + ": " + f.Message
}

// Untallied returns the findings that do not follow from the outcomes in [Eval.Scenarios] or [Eval.Holdouts].
func (c Check) Untallied() []Finding {
	tallied := c.Name == ScenariosCheck || c.Name == HoldoutsCheck
	return slices.DeleteFunc(slices.Clone(c.Findings), func(f Finding) bool { return tallied && f.Code != ServiceExited })
}

// FindingsNotIn returns the findings whose keys another run of the check lacks, in whatever order they came.
func (c Check) FindingsNotIn(other Check) []Finding {
	left := map[Key]int{}
	for _, f := range other.Findings {
		left[f.Key]++
	}
	return slices.DeleteFunc(slices.Clone(c.Findings), func(f Finding) bool {
		left[f.Key]--
		return left[f.Key] >= 0
	})
}

// findings returns all of an eval's. Those of the outcomes are worked out from them, so that none can be left out.
func (e Eval) findings() (all []Finding) {
	for _, s := range e.Scenarios {
		if f, found := s.Finding(); found {
			all = append(all, f)
		}
	}
	for _, c := range e.Checks {
		all = append(all, c.Untallied()...)
	}
	return append(all, HoldoutFindings(e.Holdouts)...)
}

// Failing reports whether the check has a finding that no second run of the same inputs undoes.
func (c Check) Failing() bool {
	return slices.ContainsFunc(c.Findings, Finding.IsFailure)
}

// IsFailure reports whether no second run of the same inputs undoes the finding.
func (f Finding) IsFailure() bool { return f.Code.is(failure) }

// key names a scenario's outcome. Only one that is held against the change has a code.
func (s Scenario) key() Key {
	key := Key{Subject: s.ID}
	switch {
	case s.Outcome == Regressed:
		key.Code, key.Digest = Regression, s.Digest
	case s.Outcome == NewlyFlaky:
		key.Code = NewFlake
	case s.Owed:
		key.Code = FeatureIncomplete
	default:
		key.Kind = string(s.Outcome)
	}
	return key
}

// Finding returns what a scenario's outcome holds against the change, if anything, without a message.
func (s Scenario) Finding() (Finding, bool) {
	f := Finding{Key: s.key(), Blocks: s.Outcome == Regressed && s.Priority == P0 && !s.Intended}
	return f, f.Code != "" && !s.Quarantined
}

// HoldoutFindings returns the one finding that stands for all the failed holdouts, if any failed.
func HoldoutFindings(holdouts []Holdout) []Finding {
	failed := failedHoldouts(holdouts)
	if failed == 0 {
		return nil
	}
	return []Finding{{
		Key: Key{Code: HoldoutFailed}, Message: Count(failed, "holdout") + " failed", Count: failed,
		Blocks: slices.Contains(holdouts, Holdout{Outcome: Regressed}),
	}}
}

func failedHoldouts(holdouts []Holdout) (failed int) {
	for _, h := range holdouts {
		if h.Outcome == Regressed || h.Outcome == NewlyFlaky {
			failed++
		}
	}
	return failed
}
