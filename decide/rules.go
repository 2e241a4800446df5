package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// rule gives at most one reason.
type rule func(Facts) (Reason, bool)

func apply(f Facts, rules ...rule) (reasons []Reason) {
	for _, rule := range rules {
		if reason, found := rule(f); found {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

// evalReasons gives the gaps, then one reason for each code among the checks' findings and the policy's thresholds.
func evalReasons(f Facts) []Reason {
	gaps := slices.Clone(f.Eval.Gaps)
	byCode := map[Code][]Finding{}
	for _, finding := range f.Eval.findings() {
		if err := finding.Validate(); err != nil {
			gaps = append(gaps, Gap{Cause: err.Error()})
		} else {
			byCode[finding.Code] = append(byCode[finding.Code], finding)
		}
	}
	reasons := apply(f, lowSatisfaction, lowConfidence, noScenarios, evalExpired)
	advice := adviceOn(f.Eval)
	for i, r := range reasons {
		reasons[i].Next = advice.inTurn(r.Code, r.Next)
	}
	for code, findings := range byCode {
		reason := reasonFor(code, findings, f)
		reason.Next = advice.stepsFor(findings)
		reasons = append(reasons, reason)
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int { return cmp.Compare(a.Code.position(), b.Code.position()) })
	return append(gapReasons(gaps, f.Change), reasons...)
}

func gapReasons(gaps []Gap, change Change) (reasons []Reason) {
	for _, gap := range gaps {
		if !gap.Code.IsGap() {
			gap.Code = EvalIncomplete
		}
		if i := slices.IndexFunc(reasons, func(r Reason) bool { return r.Code == gap.Code }); i >= 0 {
			reasons[i].Message += "; " + gap.Cause
			continue
		}
		reason := Reason{gap.Code, gap.Code.row().verdict, gap.Cause, gap.NextStep()}
		// The control ref's deploy settings may not suit a change that edits them.
		if gap.Code == PRDeployFailed && change.EditsConfig {
			reason.Verdict = Review
		}
		reasons = append(reasons, reason)
	}
	return reasons
}

// ids lists the visible scenarios that count and match.
func (e Eval) ids(match func(Scenario) bool) []string {
	var ids []string
	for _, s := range e.Scenarios {
		if !s.Quarantined && match(s) {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

// regression holds the regressed scenarios, of which some are critical, to the policy's rate.
func regression(f Facts, ids []string, critical int) Reason {
	reason := because(Regression, "%s regressed: %s", Count(len(ids), "scenario"), Some(ids))
	intended := f.Eval.ids(func(s Scenario) bool { return s.Outcome == Regressed && s.Intended })
	switch rate, limit := f.Eval.tally(true).RegressionRate(), f.Policy.MaxRegressionRate; {
	case len(intended) == len(ids):
		reason.Message += " (intended: the pull request changes the scenario too)"
	case critical > 0:
		reason.Message += fmt.Sprintf(" (%d of priority P0)", critical)
	case rate > limit:
		reason.Message += fmt.Sprintf(" (rate %s, limit %s)", Percent(rate), Percent(limit))
		reason.Verdict = Block
	}
	return reason
}

func lowSatisfaction(f Facts) (Reason, bool) {
	t := f.Eval.Tally()
	// A failed holdout has its one reason, and adds no second of the same weight.
	besidesHoldouts := share(t.Passed+failedHoldouts(f.Eval.Holdouts), t.Counted())
	low := func(format string, args ...any) Reason {
		reason := because(LowSatisfaction, format, args...)
		reason.Next = satisfactionStep(f.Eval)
		return reason
	}
	passed := fmt.Sprintf("%d of %d scenarios passed (%s)", t.Passed, t.Counted(), Percent(t.Satisfaction()))
	switch {
	case f.Eval.tally(true).mostlyFailing():
		reason := low("%s, under half", passed)
		reason.Verdict = Block
		return reason, true
	case t.Counted() > 0 && besidesHoldouts < f.Policy.MinSatisfaction:
		return low("%s, minimum %s", passed, Percent(f.Policy.MinSatisfaction)), true
	}
	unsound := f.Eval.ids(func(s Scenario) bool { return s.Priority == P0 && s.Outcome == AlreadyFailing })
	return low("a P0 scenario is already failing: %s", Some(unsound)), len(unsound) > 0
}

func lowConfidence(f Facts) (Reason, bool) {
	agreeing, total := f.Eval.agreement()
	confidence, minimum := share(agreeing, total), f.Policy.MinConfidence
	return because(LowConfidence, "%d of %d scenarios gave a result that can be repeated (%s), minimum %s",
		agreeing, total, Percent(confidence), Percent(minimum)), total > 0 && confidence < minimum
}

// showsNothing is false beside a gap, after a BLOCK or with a failed test, which already say why nothing counted.
func (e Eval) showsNothing() bool {
	testFailed := slices.ContainsFunc(e.findings(), func(f Finding) bool { return f.Code == TestFailed })
	return !e.HasEvidence() && len(e.Gaps) == 0 && !e.CutShort() && !testFailed
}

// CutShort reports whether checks were skipped because an earlier one had blocked the change.
func (e Eval) CutShort() bool {
	return slices.ContainsFunc(e.Checks, func(c Check) bool { return c.AfterBlock })
}

// HasEvidence reports whether a scenario, a holdout or a check of the team's own tests counted.
func (e Eval) HasEvidence() bool {
	return e.Tally().Counted() > 0 || e.testsCounted()
}

func noScenarios(f Facts) (Reason, bool) {
	message := "the service has no test or scenario that counts"
	if f.Eval.Tally().Skipped > 0 {
		message = "every scenario is newer than the baseline and fails on both sides"
	} else if len(f.Eval.Features()) > 0 {
		message += ", as its scenarios await features that are not built"
	}
	return because(NoScenarios, "%s", message), f.Eval.showsNothing()
}

func evalExpired(f Facts) (Reason, bool) {
	age, limit := f.Eval.Age, f.Policy.MaxEvalAge
	return because(EvalExpired, "the eval is %s old, limit %s", age.Round(time.Second), limit), age > limit
}

func governanceChanged(f Facts) (Reason, bool) {
	paths := f.Change.GovernancePaths
	reason := because(GovernanceFilesChanged, "the pull request changes files that control the gate: %s", Some(paths))
	reason.Next = governanceStep(f.Change)
	return reason, len(paths) > 0
}

func neverAuto(f Facts) (Reason, bool) {
	tags := slices.Clone(f.Change.Tags)
	for _, s := range f.Eval.Scenarios {
		if !s.Quarantined && s.Outcome != Passed && s.Outcome != Awaiting {
			tags = append(tags, s.Tags...)
		}
	}
	matched := f.Policy.NeverAutoAmong(tags...)
	return because(NeverAuto, "a change tagged %s always needs a person", Some(matched)), len(matched) > 0
}

// NeverAutoAmong returns the entries of NeverAuto that match any of the tags.
func (p Policy) NeverAutoAmong(tags ...string) []string {
	// GitHub's labels ignore letter case.
	return slices.DeleteFunc(slices.Clone(p.NeverAuto), func(never string) bool {
		// An entry may be a list that was typed as one string.
		return !slices.ContainsFunc(append(strings.Split(never, ","), never), func(meant string) bool {
			return slices.ContainsFunc(tags, func(tag string) bool { return strings.EqualFold(Trimmed(tag), Trimmed(meant)) })
		})
	})
}

// Trimmed drops the spaces and invisible characters that typing and pasting leave around a name.
func Trimmed(name string) string {
	return strings.TrimFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}

func baseNotGated(f Facts) (Reason, bool) {
	return because(BaseNotGated, "the gate has no authority over the base branch %s", f.Change.Base), !f.Change.BaseGated
}

func regoPolicy(f Facts) (Reason, bool) {
	reason := because(OPAPolicy, "%s", cmp.Or(f.Rego.Message, "the team's policy says "+f.Rego.Verdict.String()))
	reason.Verdict = f.Rego.Verdict
	return reason, reason.Verdict == Block || reason.Verdict == Review
}
