package policytest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// TestMain lets a Rego policy run in a child of the test.
func TestMain(m *testing.M) {
	if exit, ran := runner.RunIfAsked(os.Args[1:]); ran {
		os.Exit(exit)
	}
	m.Run()
}

const autoConfig = "[deploy]\nbackend = \"external\"\n[policy.api]\nmode = \"auto\"\n"

func judgeOf(t *testing.T, tree world.Files) *judge.Judge {
	w := world.NewWorld(t, tree)
	workspace := judge.Workspace{Clone: control.Clone{Repo: world.Must(gitrepo.Open(t.Context(), w.Clone))}, Now: w.Now}
	return workspace.Judge(world.Must(workspace.Clone.Local(t.Context(), "")))
}

func outcomeOf(t *testing.T, j *judge.Judge, oneCase string) Outcome {
	t.Helper()
	cases, err := parse("cases.yaml", []byte("cases: [{"+oneCase+"}]"))
	if err != nil {
		t.Fatal(err)
	}
	all, err := Run(t.Context(), j, "", cases)
	if err != nil || len(all.Cases) != 1 || all.Cases[0].Passed != (all.Failed == 0) {
		t.Fatalf("%s: got %+v, %v", oneCase, all, err)
	}
	return all.Cases[0]
}

func TestACasePassesOnlyWithItsDecisionAndExactlyItsReasons(t *testing.T) {
	j := judgeOf(t, world.Files{world.ConfigPath: autoConfig})
	for text, want := range map[string]bool{
		"expect: {decision: ALLOW}":  true,
		"expect: {decision: REVIEW}": false,
		"facts: {mode: shadow}, expect: {decision: REVIEW, reasons: [shadow_mode_cap]}":             true,
		"facts: {mode: shadow}, expect: {decision: REVIEW, reasons: []}":                            false,
		"facts: {mode: shadow}, expect: {decision: REVIEW, reasons: [shadow_mode_cap, regression]}": false,
		"facts: {trust: LOW}, expect: {decision: REVIEW}":                                           true,
		"facts: {frozen: true}, expect: {decision: REVIEW}":                                         true,
		"facts: {paths: [.sigil/sigil.toml]}, expect: {decision: REVIEW}":                           true,
		"facts: {missing: [eval_incomplete]}, expect: {decision: REVIEW}":                           true,
		"facts: {holdouts: {regression: 1}}, expect: {decision: ALLOW}":                             false,
		"facts: {scenarios: [{outcome: regression, priority: P0}]}, expect: {decision: BLOCK}":      true,
	} {
		if got := outcomeOf(t, j, text); got.Passed != want {
			t.Errorf("%s: passed is %v, with %v %+v", text, got.Passed, got.Decision, got.Reasons)
		}
	}
}

func TestARegoPolicySeesTheChecksAndTheirFindings(t *testing.T) {
	j := judgeOf(t, world.Files{
		world.ConfigPath: autoConfig + "[policy.api.opa]\npolicy_path = \".sigil/api.rego\"\n",
		".sigil/api.rego": `package sigil

decide := {"decision": "block", "message": sprintf("%s %s: %s in %s", [check.name, check.status, finding.code, finding.subject])} if {
	some check in input.checks
	some finding in check.findings
} else := "allow"
`,
	})
	got := outcomeOf(t, j, "facts: {scenarios: [{count: 40}, {id: refund, outcome: regression, priority: P2}]}, expect: {decision: BLOCK}")
	told := slices.ContainsFunc(got.Reasons, func(r decide.Reason) bool {
		return r.Code == "opa_policy" && strings.Contains(r.Message, "scenarios failed: regression in refund")
	})
	if !got.Passed || !told {
		t.Errorf("got %v %+v", got.Decision, got.Reasons)
	}
	if clean := outcomeOf(t, j, "expect: {decision: ALLOW}"); !clean.Passed {
		t.Errorf("with no regression, got %v %+v", clean.Decision, clean.Reasons)
	}
}

func TestACaseCanGiveChecksAndCoverage(t *testing.T) {
	const tables = "[coverage]\nmax_unrun_lines = 2\n[[checks]]\nname = 'unit'\ncommand = 'true'\nformat = 'go-test'\n"
	j := judgeOf(t, world.Files{
		world.ConfigPath: autoConfig + tables + "[policy.api.opa]\npolicy_path = \".sigil/api.rego\"\n",
		".sigil/api.rego": `package sigil

decide := "review" if {
	some lines in input.coverage.unrun
	startswith(lines.file, "auth/")
} else := "review" if {
	some check in input.checks
	check.tests.skipped > 0
} else := "allow"
`,
	})
	for facts, want := range map[string]string{
		"scenarios: [], checks: [{name: unit, tests: {passed: 9}}]":       "ALLOW",
		"checks: [{name: unit, tests: {passed: 9, skipped: 1}}]":          "REVIEW, reasons: [opa_policy]",
		"checks: [{name: unit, findings: [{code: test_failed}]}]":         "BLOCK, reasons: [test_failed]",
		"coverage: {unrun: [{file: a.go, line: 3, end_line: 4}]}":         "ALLOW",
		"coverage: {unrun: [{file: a.go, line: 3, end_line: 5}]}":         "REVIEW, reasons: [change_not_run]",
		"coverage: {changed_lines: 9, run_lines: 6}":                      "REVIEW, reasons: [change_not_run]",
		"coverage: {unmeasured: [db/1.sql]}":                              "REVIEW, reasons: [change_not_run]",
		"coverage: {unrun: [{file: auth/a.go, line: 3, side: baseline}]}": "REVIEW, reasons: [opa_policy]",
	} {
		if got := outcomeOf(t, j, "facts: {"+facts+"}, expect: {decision: "+want+"}"); !got.Passed {
			t.Errorf("%s: got %v %+v", facts, got.Decision, got.Reasons)
		}
	}
	misspelt := world.Must(parse("a.yaml", []byte("cases: [{facts: {checks: [{name: unti}]}, expect: {decision: ALLOW}}]")))
	if _, err := Run(t.Context(), j, "", misspelt); err == nil || !strings.Contains(err.Error(), `no [[checks]] named "unti"`) {
		t.Errorf("got %v", err)
	}
}

func TestAPolicyThatFailsIsNotTakenForAReview(t *testing.T) {
	failed := decide.Decision{Verdict: decide.Review, Reasons: []decide.Reason{{Code: decide.DecideFailed}}}
	if (Expectation{Decision: decide.Review}).metBy(failed) {
		t.Error("a case that only expects REVIEW passes")
	}
	if !(Expectation{Decision: decide.Review, Reasons: []decide.Code{decide.DecideFailed}}).metBy(failed) {
		t.Error("a case that names the failure fails")
	}
}

func TestAMistakeInAFileIsNamed(t *testing.T) {
	withFacts := func(facts string) string { return "cases: [{expect: {decision: ALLOW}, facts: {" + facts + "}}]" }
	for text, want := range map[string]string{
		"":                     "it holds no case",
		"cases: [~]":           "case 1: expect needs a decision",
		withFacts("pathz: []"): "field pathz not found here",
		withFacts("scenarios: [{outcome: fine}]"):                    `unknown outcome "fine"`,
		withFacts("scenarios: [{priority: P9}]"):                     `unknown priority "P9"`,
		withFacts("holdouts: {passed: -1}"):                          "counts must be from 0 to 20000",
		withFacts("missing: [regression]"):                           `missing cannot hold "regression"`,
		withFacts("checks: [{name: a, findings: [{code: frozen}]}]"): `cannot find "frozen"`,
		withFacts("coverage: {unrun: [{file: a.go}]}"):               "needs a file and a line",
		withFacts("coverage: {changed_lines: 1, run_lines: 2}"):      "cannot have 2 of 1",
		strings.Repeat(" ", maxSize+1):                               "larger than the limit",
	} {
		dir := t.TempDir()
		world.WriteFiles(t, dir, world.Files{"a.yaml": text})
		_, err := Load([]string{dir})
		if err == nil || !strings.HasPrefix(err.Error(), "a.yaml: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", text, err, want)
		}
	}
}

func TestAFolderGivesItsYAMLFilesAndANamedFileAlwaysCounts(t *testing.T) {
	const one = "cases: [{expect: {decision: ALLOW}}]\n"
	dir := t.TempDir()
	world.WriteFiles(t, dir, world.Files{"a.yaml": one + "---\n" + one, "deep/b.yml": one, "c.txt": one})
	var got []string
	for _, c := range world.Must(Load([]string{dir, filepath.Join(dir, "c.txt")})) {
		got = append(got, c.file+" "+c.Name)
	}
	if want := []string{"a.yaml case 1", "a.yaml case 2", "b.yml case 1", "c.txt case 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
