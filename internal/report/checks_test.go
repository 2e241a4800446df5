package report_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// withLint has a regression, and a finding of a check that the report knows nothing of.
func withLint(message string) result.Result {
	r := result.Result{
		Scenarios: []result.Scenario{{ID: "s", Outcome: decide.Regressed, Failure: "wrong", File: "s.lua", Line: 4}},
	}.WithChecks()
	lint := decide.Finished("lint", []decide.Finding{{Key: decide.Key{Code: decide.NewFlake, Subject: "a", Kind: message},
		Message: message, File: "a.go", Line: 9}})
	lint.Seconds = new(0.25)
	r.Checks = append(r.Checks, lint)
	return r
}

func TestAnyChecksFindingsReachJSONAndAnnotations(t *testing.T) {
	v := report.Report{Result: withLint("unused")}
	var verdict, eval bytes.Buffer
	err := errors.Join(report.WriteJSON(&verdict, v.Document()), report.WriteJSON(&eval, report.Eval{Result: v.Result}.Document()))
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"name":"holdouts","status":"skipped","findings":[]},{"name":"lint","status":"failed","seconds":0.25,` +
		`"findings":[{"code":"new_flake","subject":"a","kind":"unused","message":"unused","file":"a.go","line":9,` +
		`"next":"find and remove the race, slow path or shared state that the change adds"}]}]`
	if !strings.Contains(verdict.String(), want) || !strings.Contains(eval.String(), want) {
		t.Errorf("got %s\nand %s", &verdict, &eval)
	}
	notes := []report.Annotation{
		{File: "s.lua", Line: 4, EndLine: 4, Title: "regression: s", Message: "wrong", Failure: true},
		{File: "a.go", Line: 9, EndLine: 9, Title: "new_flake: a", Message: "unused"},
	}
	if got := v.Annotations(); !slices.Equal(got, notes) {
		t.Errorf("got %+v", got)
	}
}

func TestAReplayComparesEachChecksFindings(t *testing.T) {
	if same := report.CompareReplay(withLint("unused"), withLint("unused")); len(same.Differences) > 0 {
		t.Errorf("got %+v", same.Differences)
	}
	want := []report.Difference{{What: "lint", Was: "a.go:9: unused", Now: "a.go:9: shadowed"}}
	if got := report.CompareReplay(withLint("unused"), withLint("shadowed")).Differences; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAnyChecksFindingsAreListedForPeople(t *testing.T) {
	var text strings.Builder
	err := report.Eval{Result: withLint("unused")}.WriteText(&text, report.Style{})
	summary := report.Report{Result: withLint("unused")}.Summary()
	if err != nil || !strings.Contains(text.String(), "new_flake: a.go:9 unused") || !strings.Contains(summary, "flake: `a.go:9` unused") {
		t.Errorf("got %s\nand %s, %v", &text, summary, err)
	}
}

func TestAnEvalsFirstLineNamesWhatNeedsAPerson(t *testing.T) {
	r := withLint("unused")
	r.Checks[3].Findings[0].Code = decide.ChangeNotRun
	var text strings.Builder
	err := report.Eval{Result: r}.WriteText(&text, report.Style{})
	if first, _, _ := strings.Cut(text.String(), "\n"); err != nil || !strings.HasSuffix(first, "; change not run") {
		t.Errorf("got %s, %v", &text, err)
	}
}

func TestManyFindingsDoNotCrowdARegressionOutOfTheComment(t *testing.T) {
	r := withLint(strings.Repeat("long ", 60))
	r.Checks[3].Findings = slices.Repeat(r.Checks[3].Findings, 500)
	comment, err := report.Report{Result: r}.Comment()
	if err != nil || len(comment) > 65_536 || !strings.Contains(comment, `"scenarios":[{"id":"s"`) ||
		!strings.Contains(comment, `"subject":"s"`) {
		t.Errorf("got %.3000s, %v", comment, err)
	}
}
