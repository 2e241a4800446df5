package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The steps that checks give in place of a code's own, and the parts of such steps.
const (
	// AskForReview is in every step that leaves something to a person. [Decide] adds when an approval would not be enough.
	AskForReview = "ask a maintainer to review the pull request"
	// OnItsOwn follows whatever edits a governance path, which counts only once it is on the control ref.
	OnItsOwn = "in a pull request of its own"
	// CoverByScenario is for a service with no tests, whose lines only a merged scenario can run.
	CoverByScenario = "first merge a scenario that checks what these lines do, " + OnItsOwn + " and with " + awaiting + " if it needs them"
	// AddScenario takes its place where a change may add scenarios.
	AddScenario = "add a scenario that checks what these lines do, and uses nothing but http"
	// SplitForMutants is for a change with more hunks than mutants.
	SplitForMutants = "split the pull request, as there are only so many mutants for one"
)

const (
	awaiting = `awaiting = "FEATURE"`
	// specifyFirst and replaceFirst are how a wanted change of behaviour merges with nobody reading its code.
	specifyFirst = "first merge a scenario for it with " + awaiting + ", " + OnItsOwn
	replaceFirst = "first merge a scenario for it that has " + awaiting + " and replaces the old one, " + OnItsOwn
	moveOut      = "move these files to a pull request of their own, and merge that first"
)

// waitsFor lists, for a code, the others whose steps may undo or settle its findings, the most sweeping first.
var waitsFor = map[Code][]Code{
	Regression:       {ServiceExited, FeatureIncomplete},
	BehaviourChanged: {FeatureIncomplete},
	LowConfidence:    {NewFlake},
	ChangeNotRun:     {FeatureIncomplete, Regression, BehaviourChanged},
	ChangeNotChecked: {FeatureIncomplete, Regression, BehaviourChanged},
}

// advice picks each finding's next step with all the others of its eval in view, so that no two contradict each other.
type advice struct {
	found map[Code]bool
	// intended has the scenarios that the change edits, and intendedHoldouts is true if it edits every holdout that failed.
	intended         map[string]bool
	intendedHoldouts bool
	// putBack has the findings that ask for deleted lines to be put back.
	putBack       []Finding
	buildsFeature bool
}

func adviceOn(e Eval) advice {
	a := advice{found: map[Code]bool{}, intended: map[string]bool{}}
	for _, f := range e.findings() {
		a.found[f.Code] = true
		if f.OnBaseline && (f.Kind == KindDropped || f.Code == ChangeNotChecked) {
			a.putBack = append(a.putBack, f)
		}
	}
	for _, s := range e.Scenarios {
		a.intended[s.ID], a.buildsFeature = s.Intended, a.buildsFeature || s.Outcome == Fulfilled
	}
	unedited := slices.DeleteFunc(slices.Clone(e.Holdouts), func(h Holdout) bool { return h.Intended })
	a.intendedHoldouts = failedHoldouts(e.Holdouts) > 0 && failedHoldouts(unedited) == 0
	return a
}

func (a advice) stepFor(f Finding) string {
	step := cmp.Or(f.Next, f.Code.row().next)
	switch {
	case f.Code == Regression && a.intended[f.Subject]:
		step = "take the scenario's edit out of this pull request; for the new behaviour, " + replaceFirst
	case f.Code == HoldoutFailed && a.intendedHoldouts:
		step = "take the holdout's edit out of this pull request; for the new behaviour, " + replaceFirst
	case step == SplitForMutants && a.buildsFeature:
		step = AskForReview + ", as it has more hunks than mutants and a feature must be built in one"
	case f.Code == ChangeNotRun && f.OnBaseline:
		// Lines that are to be put back need no test for their deletion.
		at := f.Place()
		among := func(p Finding) bool { return p.File == at.File && at.Line <= p.Line && p.Line <= at.EndLine }
		if i := slices.IndexFunc(a.putBack, among); i >= 0 {
			step = cmp.Or(a.putBack[i].Next, step)
		}
	}
	return a.inTurn(f.Code, step)
}

// inTurn puts a step after the one that may make it needless, or wrong.
func (a advice) inTurn(code Code, step string) string {
	if i := slices.IndexFunc(waitsFor[code], func(other Code) bool { return a.found[other] }); i >= 0 {
		return fmt.Sprintf("take the step for %s first; if this remains, %s", waitsFor[code][i], step)
	}
	return step
}

// maxSteps bounds the next steps that one reason gives.
const maxSteps = 4

// stepsFor gives the findings' steps as one text, and numbers them if they differ.
func (a advice) stepsFor(findings []Finding) string {
	var steps []string
	for _, f := range findings {
		if step := a.stepFor(f); len(steps) <= maxSteps && !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	if len(steps) > maxSteps {
		steps[maxSteps] = "take the steps of the other findings"
	}
	if len(steps) > 1 {
		for i, step := range steps {
			steps[i] = fmt.Sprintf("(%d) %s", i+1, step)
		}
	}
	return strings.Join(steps, "; ")
}

// satisfactionStep leaves the failures that the change caused to their own findings.
func satisfactionStep(e Eval) string {
	onBothSides := e.ids(func(s Scenario) bool { return s.Outcome == AlreadyFailing })
	if len(onBothSides) > 0 || slices.ContainsFunc(e.Holdouts, func(h Holdout) bool { return h.Outcome == AlreadyFailing }) {
		return "fix or quarantine what fails on the base branch too, " + OnItsOwn
	}
	return LowSatisfaction.row().next
}

// governanceStep does not send a change that has nothing else to a pull request of its own.
func governanceStep(c Change) string {
	switch {
	case c.OnlyGovernance:
		return AskForReview
	case slices.ContainsFunc(c.GovernancePaths, func(path string) bool { return strings.HasSuffix(path, ".lua") }):
		return moveOut + ", with " + awaiting + " on each scenario that needs this change"
	}
	return moveOut
}

// suit fits a step to the reasons that come from no eval. To one that leaves something to a person, it adds why an approval
// would not be enough, if it would not.
func (d Decision) suit(step string) string {
	if d.Has(GovernanceFilesChanged) { // its step moves scenario files out
		step = strings.ReplaceAll(step, AddScenario, CoverByScenario)
	}
	const format = "%s; while %s, that takes an override and not an approval"
	switch i := slices.IndexFunc(d.Reasons, func(r Reason) bool { return r.Verdict == Block || r.Code.NeedsOverride() }); {
	case !strings.Contains(step, AskForReview):
		return step
	case i >= 0:
		return fmt.Sprintf(format, step, d.Reasons[i].Code+" stands")
	case d.Frozen:
		return fmt.Sprintf(format, step, "the service is frozen")
	}
	return step
}

// WithSteps returns a copy of the checks of the eval that was decided on, in which every finding has its next step.
// For an eval alone, use the zero Decision.
func (d Decision) WithSteps(e Eval) []Check {
	a, checks := adviceOn(e), slices.Clone(e.Checks)
	for i := range checks {
		checks[i].Findings = slices.Clone(checks[i].Findings)
		for j, f := range checks[i].Findings {
			checks[i].Findings[j].Next = d.suit(a.stepFor(f))
		}
	}
	return checks
}
