package decide

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// rule gives at most one finding.
type rule func(Facts) (Reason, bool)

var rules = []rule{
	regression, holdoutFailed, lowSatisfaction, newFlake, lowConfidence, behaviourChanged,
	noScenarios, evalExpired, governanceChanged, neverAuto, baseNotGated, regoPolicy,
}

func findings(f Facts) []Reason {
	var reasons []Reason
	for _, rule := range rules {
		if reason, found := rule(f); found {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

func gapReasons(f Facts) []Reason {
	var reasons []Reason
	for _, gap := range f.Eval.Gaps {
		code, verdict := gap.Code, Review
		if !code.MeansMissingEvidence() || code == NoScenarios || code == EvalExpired {
			code = EvalIncomplete
		}
		// The control ref's deploy settings may not suit a change that edits them.
		if code == PRDeployFailed && !f.Change.EditsConfig {
			verdict = Block
		}
		if i := slices.IndexFunc(reasons, func(r Reason) bool { return r.Code == code }); i >= 0 {
			reasons[i].Message += "; " + gap.Cause
			continue
		}
		reasons = append(reasons, Reason{code, verdict, gap.Cause, gap.NextStep()})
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

func regression(f Facts) (Reason, bool) {
	all := f.Eval.ids(func(s Scenario) bool { return s.Outcome == Regressed })
	if len(all) == 0 {
		return Reason{}, false
	}
	unintended := f.Eval.ids(func(s Scenario) bool { return s.Outcome == Regressed && !s.Intended })
	critical := f.Eval.ids(func(s Scenario) bool { return s.Outcome == Regressed && !s.Intended && s.Priority == P0 })
	what := fmt.Sprintf("%s regressed: %s", count(len(all), "scenario"), some(all))
	switch rate, limit := f.Eval.tally(true).RegressionRate(), f.Policy.MaxRegressionRate; {
	case len(unintended) == 0:
		reason := because(Regression, Review, "%s (intended: the pull request changes the scenario too)", what)
		reason.Next = "ask a maintainer to review the new behaviour"
		return reason, true
	case len(critical) > 0:
		return because(Regression, Block, "%s (%d of priority P0)", what, len(critical)), true
	case rate > limit:
		return because(Regression, Block, "%s (rate %s, limit %s)", what, percent(rate), percent(limit)), true
	}
	return because(Regression, Review, "%s", what), true
}

func (e Eval) failedHoldouts() int {
	failed := 0
	for _, h := range e.Holdouts {
		if h.Outcome == Regressed || h.Outcome == NewlyFlaky {
			failed++
		}
	}
	return failed
}

func holdoutFailed(f Facts) (Reason, bool) {
	failed, verdict := f.Eval.failedHoldouts(), Review
	if slices.Contains(f.Eval.Holdouts, Holdout{Outcome: Regressed}) {
		verdict = Block
	}
	return because(HoldoutFailed, verdict, "%s failed", count(failed, "holdout")), failed > 0
}

func lowSatisfaction(f Facts) (Reason, bool) {
	t := f.Eval.Tally()
	// A failed holdout has its one reason, and adds no second of the same weight.
	besidesHoldouts := share(t.Passed+f.Eval.failedHoldouts(), t.Counted())
	passed := fmt.Sprintf("%d of %d scenarios passed (%s)", t.Passed, t.Counted(), percent(t.Satisfaction()))
	switch {
	case f.Eval.tally(true).mostlyFailing():
		return because(LowSatisfaction, Block, "%s, under half", passed), true
	case t.Counted() > 0 && besidesHoldouts < f.Policy.MinSatisfaction:
		return because(LowSatisfaction, Review, "%s, minimum %s", passed, percent(f.Policy.MinSatisfaction)), true
	}
	unsound := f.Eval.ids(func(s Scenario) bool {
		return s.Priority == P0 && (s.Outcome == AlreadyFailing || s.Outcome == Flaky)
	})
	return because(LowSatisfaction, Review, "a P0 scenario is flaky or already failing: %s", some(unsound)), len(unsound) > 0
}

func newFlake(f Facts) (Reason, bool) {
	ids := f.Eval.ids(func(s Scenario) bool { return s.Outcome == NewlyFlaky })
	return because(NewFlake, Review, "%s became unreliable: %s", count(len(ids), "scenario"), some(ids)), len(ids) > 0
}

func lowConfidence(f Facts) (Reason, bool) {
	agreeing, total := f.Eval.agreement()
	confidence, minimum := share(agreeing, total), f.Policy.MinConfidence
	return because(LowConfidence, Review, "%d of %d scenarios gave the same result on every run (%s), minimum %s",
		agreeing, total, percent(confidence), percent(minimum)), total > 0 && confidence < minimum
}

func behaviourChanged(f Facts) (Reason, bool) {
	n := f.Eval.BehaviourChanges
	return because(BehaviourChanged, Review, "the responses show %s that no assertion covers", count(n, "change")), n > 0
}

// noScenarios stays silent beside a gap, which already says why nothing ran.
func noScenarios(f Facts) (Reason, bool) {
	t := f.Eval.Tally()
	message := "the service has no scenario that counts"
	if t.Skipped > 0 {
		message = "every scenario is newer than the baseline and fails on both sides"
	}
	return because(NoScenarios, Review, "%s", message), t.Counted() == 0 && len(f.Eval.Gaps) == 0
}

func evalExpired(f Facts) (Reason, bool) {
	age, limit := f.Eval.Age, f.Policy.MaxEvalAge
	return because(EvalExpired, Review, "the eval is %s old, limit %s", age.Round(time.Second), limit), age > limit
}

func governanceChanged(f Facts) (Reason, bool) {
	paths := f.Change.GovernancePaths
	return because(GovernanceFilesChanged, Review, "the pull request changes files that control the gate: %s", some(paths)), len(paths) > 0
}

func neverAuto(f Facts) (Reason, bool) {
	tags := slices.Clone(f.Change.Tags)
	for _, s := range f.Eval.Scenarios {
		if !s.Quarantined && s.Outcome != Passed {
			tags = append(tags, s.Tags...)
		}
	}
	// GitHub's labels ignore letter case.
	matched := slices.DeleteFunc(slices.Clone(f.Policy.NeverAuto), func(never string) bool {
		return !slices.ContainsFunc(tags, func(tag string) bool { return strings.EqualFold(tag, never) })
	})
	return because(NeverAuto, Review, "a change tagged %s always needs a person", some(matched)), len(matched) > 0
}

func baseNotGated(f Facts) (Reason, bool) {
	return because(BaseNotGated, Review, "the gate has no authority over the base branch %s", f.Change.Base), !f.Change.BaseGated
}

func regoPolicy(f Facts) (Reason, bool) {
	v := f.Rego.Verdict
	return because(OPAPolicy, v, "%s", cmp.Or(f.Rego.Message, "the team's policy says "+v.String())), v == Block || v == Review
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// some names the first few items, so that a message stays one line.
func some(items []string) string {
	const shown = 5
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

func percent(share float64) string {
	return fmt.Sprintf("%g%%", math.Round(share*1000)/10)
}
