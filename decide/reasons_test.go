package decide_test

import (
	"slices"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
)

func TestEachCodeSumsUpItsFindings(t *testing.T) {
	named := func(code decide.Code, subjects ...string) (findings []decide.Finding) {
		for _, subject := range subjects {
			findings = append(findings, decide.Finding{Key: decide.Key{Code: code, Subject: subject}, Message: subject + " is wrong"})
		}
		return findings
	}
	at := func(code decide.Code, file string, line, end int) decide.Finding {
		return decide.Finding{Key: decide.Key{Code: code, Subject: file}, Message: "wrong", File: file, Line: line, EndLine: end}
	}
	guard := at(decide.ChangeNotRun, "b.go", 9, 0)
	guard.OnBaseline = true
	dropped := guard
	dropped.Kind = decide.KindDropped
	for want, findings := range map[string][]decide.Finding{
		"b.go:9 (baseline): wrong": {dropped},
		"A is wrong":               named(decide.TestFailed, "A"),
		"2 test failures: A, B":    named(decide.TestFailed, "A", "B"),
		"41 test failures: A and 40 more": append(named(decide.TestFailed, "A"),
			decide.Finding{Key: decide.Key{Code: decide.TestFailed}, Count: 40}),
		"the baseline's tests are weakened in 2 places: A, B": named(decide.TestsWeakened, "A", "B"),
		"1 test became unreliable: A":                         named(decide.NewFlake, "A"),
		"a.go:3-5: wrong":                                     {at(decide.ScanFinding, "a.go", 3, 5)},
		"2 scan findings that the baseline lacks: a.go:3, b.go": {
			at(decide.ScanFinding, "a.go", 3, 3), at(decide.ScanFinding, "b.go", 0, 0),
		},
		"nothing measures db/002.sql": {at(decide.ChangeNotRun, "db/002.sql", 0, 0)},
		"4 changed lines never ran: a.go:3-5, b.go:9 (baseline); nothing measures db/002.sql": {
			at(decide.ChangeNotRun, "a.go", 3, 5), at(decide.ChangeNotRun, "db/002.sql", 0, 0), guard,
		},
	} {
		f := allowable(1)
		f.Eval.Checks = []decide.Check{decide.Finished("unit", findings)}
		if got := decide.Decide(f).Reasons; len(got) != 1 || got[0].Message != want {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestAReasonGivesTheMeasuredCountAndEachNextStepOnce(t *testing.T) {
	f, key := allowable(1), decide.Key{Code: decide.ChangeNotRun}
	unmeasured := decide.Finding{Key: key, File: "a.rb", Next: "set coverage"}
	unrun := decide.Finding{Key: key, File: "a.go", Line: 3, EndLine: 9}
	f.Eval.Checks = []decide.Check{decide.Finished("coverage", []decide.Finding{unrun, unmeasured, unmeasured})}
	f.Eval.Coverage = &decide.Coverage{ChangedLines: 10, RunLines: 8}
	got := decide.Decide(f).Reasons[0]
	if got.Message != "2 changed lines never ran: a.go:3-9; nothing measures a.rb, a.rb" ||
		got.Next != "(1) add a test that runs these lines; (2) set coverage" {
		t.Errorf("got %+v", got)
	}
}

func TestTestsAloneAreEvidence(t *testing.T) {
	passed := decide.Check{Name: "unit", Counted: true}
	failed := decide.Finished("unit", []decide.Finding{{Key: decide.Key{Code: decide.TestFailed}}})
	for want, c := range map[string]decide.Check{"ALLOW": passed, "BLOCK test_failed": failed, "REVIEW no_scenarios": {Name: "lint"}} {
		f := allowable(0)
		f.Eval.Checks = []decide.Check{c}
		if got := summary(decide.Decide(f)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		var accepted decide.Accepted
		accepted.Add(decide.Eval{Checks: []decide.Check{failed}})
		beyond := accepted.Beyond(f.Eval, f.Policy)
		lacks := slices.ContainsFunc(beyond, func(r decide.Reason) bool { return r.Code == decide.NoScenarios })
		if lacks != (c.Name == "lint") {
			t.Errorf("%s: beyond an accepted failure is %+v", want, beyond)
		}
	}
}
