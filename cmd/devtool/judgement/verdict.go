package judgement

import (
	"errors"
	"fmt"
	"slices"
)

// A Verdict is the part of "sigil-ci decide --format json" that the report reads.
type Verdict struct {
	Reasons []Reason
	Checks  []struct {
		Name, Status string
		Findings     []struct{ Code, Subject, Message string }
	}
	Scenarios, Tests []struct{ ID, Outcome string }
}

// A Reason is one ground for a decision.
type Reason struct{ Code, Message string }

const (
	// In shadow mode, a change that nothing stops has this reason alone.
	cleanReason      = "shadow_mode_cap"
	incompleteReason = "eval_incomplete"
)

// No case can cause these, so they are the harness's or the machine's fault.
var ownFaults = []string{"baseline_deploy_failed", "not_configured", "no_scenarios", "decide_failed", "eval_expired", "merge_conflict"}

// Err says why the verdict is no judgement of the change. Such a verdict must not count as a stop.
func (v Verdict) Err() error {
	if len(v.Reasons) == 0 {
		return errors.New("the verdict has no reason")
	}
	for _, r := range v.Reasons {
		if slices.Contains(ownFaults, r.Code) || r.Code == incompleteReason && len(v.Codes()) == 0 {
			return fmt.Errorf("%s: %s", r.Code, r.Message)
		}
	}
	for _, run := range slices.Concat(v.Scenarios, v.Tests) {
		if run.Outcome == "already_failing" {
			return fmt.Errorf("%s fails on the baseline", run.ID)
		}
	}
	return nil
}

// Codes returns the reasons that stop the change.
func (v Verdict) Codes() (codes []string) {
	for _, r := range v.Reasons {
		if r.Code != cleanReason && r.Code != incompleteReason && !slices.Contains(codes, r.Code) {
			codes = append(codes, r.Code)
		}
	}
	return codes
}

// ScenariosFail reports whether a visible scenario failed on the change. If the eval did not run them, known is false.
func (v Verdict) ScenariosFail() (fail, known bool) {
	if slices.Contains(v.Codes(), "pr_deploy_failed") {
		return true, true
	}
	for _, check := range v.Checks {
		known = known || check.Name == "scenarios" && (check.Status == "passed" || check.Status == "failed")
	}
	for _, scenario := range v.Scenarios {
		fail = fail || scenario.Outcome == "regression" || scenario.Outcome == "new_flake"
	}
	return fail, known
}

// stoppers are the report's columns. The last is for the rest, such as a change that does not start.
var stoppers = []string{"tests", "scenarios", "behaviour", "coverage", "mutation", "other"}

// stoppedBy names the checks whose findings stop the change, in the order in which they ran.
func (v Verdict) stoppedBy() (names []string) {
	codes := v.Codes()
	for _, check := range v.Checks {
		name := check.Name
		switch {
		case name == "go-test", name == "node-test", name == "pytest": // as init names them
			name = "tests"
		case !slices.Contains(stoppers, name):
			name = "other"
		}
		for _, finding := range check.Findings {
			if slices.Contains(codes, finding.Code) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 && len(codes) > 0 {
		return []string{"other"}
	}
	return names
}
