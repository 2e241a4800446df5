package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// examined is a change of 44 lines that every check has looked at, and found nothing in.
type examined struct {
	result.Result
	facts decide.Facts
}

func newExamined() *examined {
	return &examined{
		Result: result.Result{
			Scenarios: slices.Repeat([]result.Scenario{{ID: "s", Outcome: decide.Passed}}, 40),
			Coverage:  &decide.Coverage{ChangedLines: 44, RunLines: 44}, Mutation: &result.Mutation{Hunks: 3, CheckedHunks: 3},
		},
		facts: decide.Facts{
			Policy: decide.Policy{Mode: decide.ModeAuto, MaxRegressionRate: 0.5}, Change: decide.Change{BaseGated: true},
			Authority: decide.Authority{Trust: decide.TrustMedium, Recorded: true},
		},
	}
}

func (e *examined) finds(code decide.Code, file string, line, end int) *decide.Finding {
	f := decide.Finding{Key: decide.Key{Code: code, Subject: file}, Message: "wrong", File: file, Line: line, EndLine: end}
	e.Checks = append(e.Checks, decide.Finished(string(code), []decide.Finding{f}))
	return &e.Checks[len(e.Checks)-1].Findings[0]
}

// neverRan has a range of five lines, of which three count.
func (e *examined) neverRan() {
	e.Coverage.RunLines, e.Coverage.Unrun = 41, []decide.Lines{e.finds(decide.ChangeNotRun, "a.go", 3, 7).Place()}
}

func (e *examined) repliesChange() {
	e.finds(decide.BehaviourChanged, "", 0, 0)
	e.Checks[len(e.Checks)-1].Name = result.BehaviourCheck
	e.Diff = result.ResponseDiff{Total: 1, Review: true, List: []result.Change{{
		Endpoint: "GET /orders/{id}", Field: "total", Kind: "breaking", Message: "`total` was a number, is now a string",
		Before: "total: 12", After: `total: "12"`, Request: "curl -i orders/7",
	}}}
}

func (e *examined) regresses(priority decide.Priority) {
	e.Scenarios[0] = result.Scenario{ID: "pay", Outcome: decide.Regressed, Priority: priority, Failure: "got 500"}
	e.Checks = append(e.Checks, decide.Finished(decide.ScenariosCheck, result.ScenarioFindings(e.Scenarios)))
}

func (e *examined) governs(paths ...string) {
	e.Guarded.Governance, e.facts.Change.GovernancePaths = paths, paths
}

func (e *examined) report() report.Report {
	e.facts.Eval = e.Facts(0)
	return located(report.Report{Result: e.Result, Decision: decide.Decide(e.facts), Mode: e.facts.Policy.Mode})
}

func TestWhatAPersonHasToRead(t *testing.T) {
	shadow := func(e *examined) { e.facts.Policy.Mode = decide.ModeShadow }
	tagged := func(e *examined) { e.facts.Policy.NeverAuto, e.facts.Change.Tags = []string{"auth"}, []string{"auth"} }
	const whole, unflagged = "whole: the whole change, as ", "no line is flagged, of 44 changed"
	for want, edit := range map[string]func(*examined){
		"nothing: nothing, as the gate allows the change": func(*examined) {},
		"parts: 3 of 44 changed lines":                    (*examined).neverRan,
		"parts: 7 of 44 changed lines": func(e *examined) {
			e.neverRan()
			e.finds(decide.ScanFinding, "a.go", 7, 9)
			e.finds(decide.ChangeNotChecked, "a.go", 9, 0)
			e.finds(decide.ChangeNotChecked, "b.go", 9, 0)
			e.finds(decide.TestsWeakened, "a.go", 4, 0).OnBaseline = true
		},
		"parts: 50 lines": func(e *examined) { e.finds(decide.ScanFinding, "notes.md", 1, 50) },
		"parts: 3 of 44 changed lines, 3 whole files, 1 weakened test, 1 changed reply and 1 failure": func(e *examined) {
			e.neverRan()
			e.governs("ci.yml")
			e.Guarded.Sealed, e.Coverage.Unmeasured = 1, []string{"ci.yml", "a.sql"}
			e.finds(decide.TestsWeakened, "", 0, 0)
			e.repliesChange()
			e.regresses(decide.P1)
		},
		"parts: 1 changed reply; " + unflagged: (*examined).repliesChange,
		"parts: 1 whole file; " + unflagged:    func(e *examined) { tagged(e); e.Guarded.NeverAuto = []string{"auth.go"} },
		"parts: 1 whole file":                  func(e *examined) { e.governs("ci.yml"); e.Coverage = &decide.Coverage{} },

		"parts: 3 of 44 changed lines (no fault was tried in 2 hunks)": func(e *examined) { e.neverRan(); e.Mutation.UnreachedHunks = 2 },
		"parts: 3 of 44 changed lines (no fault was tried in the lines that ran, and replies were not compared)": func(e *examined) {
			e.neverRan()
			e.Mutation, e.Checks = nil, append(e.Checks, decide.WithoutFindings(result.BehaviourCheck, decide.CheckSkipped))
		},

		"held: " + unflagged + "; shadow mode still leaves the change to a person": shadow,
		"held: " + unflagged + "; the change waits for the freeze to end":          func(e *examined) { e.facts.Authority.Frozen = true },
		"held: 3 of 44 changed lines; until the gate has earned more trust, the change is still left to a person": func(e *examined) {
			e.neverRan()
			e.Checks, e.facts.Authority.Trust = nil, decide.TrustLow // the config tolerates those lines
		},

		whole + "it was drawn for an audit": func(e *examined) { e.facts.Authority.Frozen, e.facts.Policy.AuditRate = true, 1 },
		whole + "its author is not trusted": func(e *examined) { e.facts.Change.UntrustedAuthor = "a stranger" },
		whole + "it is tagged never_auto":   func(e *examined) { e.neverRan(); tagged(e) },
		whole + "a holdout failed":          func(e *examined) { e.Holdouts.Add(decide.Regressed, false) },
		whole + "it is blocked":             func(e *examined) { e.regresses(decide.P0) },
		whole + "deciding failed":           func(e *examined) { e.facts.Failure = "no key" },
		whole + "coverage was not measured": func(e *examined) { shadow(e); e.Coverage = nil },

		whole + "evidence is missing (holdouts unavailable)": func(e *examined) {
			e.neverRan()
			e.Gaps = []decide.Gap{{Code: decide.HoldoutsUnavailable}}
		},
		whole + "checks were skipped after a BLOCK": func(e *examined) {
			e.finds(decide.TestFailed, "", 0, 0)
			e.Checks = append(e.Checks, decide.Check{AfterBlock: true})
		},
		whole + "more is flagged than can be listed": func(e *examined) { e.finds(decide.ScanFinding, "", 0, 0).Count = 7 },
		whole + "no lines are known for a reason (governance files changed)": func(e *examined) {
			e.facts.Change.GovernancePaths = []string{"ci.yml"} // a result that was stored without its paths
		},
	} {
		e := newExamined()
		edit(e)
		if got := e.report().Reading(); string(got.Extent)+": "+got.Summary != want {
			t.Errorf("got %s: %s\nwant %s", got.Extent, got.Summary, want)
		}
	}
}

func TestAReadingIsWholeWhereverAListWasCutOrNothingIsKnown(t *testing.T) {
	for name, edit := range map[string]func(*examined){
		"unrun":      func(e *examined) { e.Coverage.Unrun = slices.Repeat(e.Coverage.Unrun, result.MaxListed) },
		"unmeasured": func(e *examined) { e.Coverage.Unmeasured = make([]string, result.MaxListed) },
		"unnoticed":  func(e *examined) { e.Mutation.Unnoticed = make([]result.Fault, result.MaxListed) },
		"governance": func(e *examined) { e.governs(make([]string, result.MaxListed)...) },
		"replies":    func(e *examined) { e.repliesChange(); e.Diff.Total++ },
		"no result":  func(e *examined) { e.Result = result.Result{} },
	} {
		e := newExamined()
		e.neverRan()
		edit(e)
		if got := report.ReadingOf(e.Result, decide.Review, []decide.Code{decide.ChangeNotRun}); got.Extent != report.ReadWhole {
			t.Errorf("%s: got %s", name, got.Summary)
		}
	}
	if got := report.ReadingOf(newExamined().Result, decide.Review, []decide.Code{"from_a_later_version"}); got.Extent != report.ReadWhole {
		t.Errorf("got %s", got.Summary)
	}
}

func TestAnUnfoldedReportKeepsTheTitlesOfItsFolds(t *testing.T) {
	if got := string(report.Unfolded([]byte(newExamined().report().Markdown()))); !strings.Contains(got, "\n#### Provenance\n") {
		t.Errorf("got %s", got)
	}
}
