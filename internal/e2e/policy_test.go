package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
)

const (
	regoPath   = "policy/api.rego"
	regoTables = "[policy.api.opa]\npolicy_path = \"" + regoPath + "\"\n"
	regoPolicy = `package sigil

decide := "block" if {
	"forbidden" in input.pull_request.labels
} else := {"decision": "review", "message": sprintf("%s changes a migration", [input.pull_request.author])} if {
	some path in input.change.paths
	startswith(path, "db/")
} else := "allow"
`
)

func TestRegoCanOnlyTighten(t *testing.T) {
	t.Parallel()
	w := trustedWorld(t, "")
	w.land(files{configPath: deployConfig("") + autoPolicy + regoTables + "timeout_seconds = 1", regoPath: regoPolicy})
	p := w.open(w.harmless())
	p.ci().want("ALLOW")
	w.api("maintainer", "POST", p.issue("/labels"), `{"labels": ["forbidden"]}`, nil)
	p.ci().want("BLOCK opa_policy")
	if doc := w.open(files{"db/1.sql": "x"}).ci().want("REVIEW opa_policy"); doc.Reasons[0].Message != "author changes a migration" {
		t.Errorf("the reason is %+v", doc.Reasons[0])
	}
	w.open(breaking("r1")).ci().want("BLOCK regression low_satisfaction")
	w.open(files{"db/2.sql": "x", regoPath: "package sigil\ndecide := \"allow\""}).ci().want("REVIEW governance_files_changed opa_policy")

	p = w.open(w.harmless())
	for source, says := range map[string]string{
		"package sigil\ndecide :=":                "does not compile",
		"package sigil\ndecide := \"x\" if false": "is undefined",
		"package sigil\ndecide := true":           "malformed",
		"package sigil\ndecide := http.send({})":  "undefined function http.send",
		deleted:                                   "no such file",
		"package sigil\nn := numbers.range(1, 999)\ndecide := \"allow\" if { some a in n; some b in n; some c in n; a + b + c < 0 }": "no answer within 1s",
	} {
		w.land(files{regoPath: source})
		if doc := p.ci("--auto-merge").want("REVIEW decide_failed"); !strings.Contains(*doc.DecideError, says) {
			t.Errorf("want %q in %q", says, *doc.DecideError)
		}
		p.wantStatus("failure", "sigil: decide failed, needs review")
	}
}

func TestPolicyTest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(1, autoPolicy))
	w.run("policy", "test").wantExit(3, ".sigil/tests")
	writeFiles(t, w.clone, files{
		configPath: deployConfig("") + autoPolicy + "never_auto = [\"money\"]\n" + regoTables + "[risk.path_rules]\nr3 = [\"auth/**\"]\n[risk.tags]\nmoney = [\"billing/**\"]",
		regoPath:   regoPolicy,
		".sigil/tests/cases.yaml": `cases:
  - {name: clean, expect: {decision: ALLOW, reasons: []}}
  - {name: shadow, facts: {mode: shadow}, expect: {decision: review, reasons: [shadow_mode_cap]}}
  - {name: migration, facts: {paths: [db/1.sql]}, expect: {decision: REVIEW, reasons: [opa_policy]}}
  - {name: label, facts: {labels: [forbidden]}, expect: {decision: BLOCK}}
  - {name: tag, facts: {paths: [billing/a.go]}, expect: {decision: REVIEW, reasons: [never_auto]}}
  - {name: r3, facts: {paths: [auth/a.go]}, expect: {decision: REVIEW, reasons: [trust_insufficient]}}
  - {name: r3 at HIGH, facts: {paths: [auth/a.go], trust: HIGH}, expect: {decision: ALLOW}}
  - {name: one in 40, facts: {scenarios: [{count: 39}, {outcome: regression}]}, expect: {decision: REVIEW, reasons: [regression]}}
  - {name: holdout, facts: {holdouts: {passed: 3, regression: 1}}, expect: {decision: BLOCK, reasons: [holdout_failed]}}
  - {name: no evidence, facts: {missing: [eval_incomplete]}, expect: {decision: REVIEW, reasons: [eval_incomplete]}}
`,
		"wrong.yaml": "cases: [{name: hopeful, facts: {frozen: true}, expect: {decision: ALLOW}}]",
		"vague.yaml": "cases: [{facts: {paths: [db/1.sql]}, expect: {decision: REVIEW}}]",
		"typo.yaml":  "cases:\n  - facts: {path: [a]}\n    expect: {decision: ALLOW}",
	})
	before := w.git(w.clone, "status", "--porcelain") + w.git(w.clone, "count-objects")
	w.run("policy", "test").wantExit(0, "10 of 10 cases passed")
	if after := w.git(w.clone, "status", "--porcelain") + w.git(w.clone, "count-objects"); after != before {
		t.Errorf("the clone was\n%s\nand is\n%s", before, after)
	}
	w.run("policy", "test", "wrong.yaml").wantExit(1, "FAIL  hopeful", "expects ALLOW, and the gate says REVIEW", "frozen")
	w.run("policy", "test", "typo.yaml").wantExit(3, "typo.yaml", "line 2: field path not found")
	w.run("policy", "test", "vague.yaml").wantExit(0)
	writeFiles(t, w.clone, files{regoPath: "package sigil\ndecide :="})
	w.run("policy", "test", "vague.yaml").wantExit(1, "does not compile")
	w.wantNothingLeft()
}

func TestBacktest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{"routes/r1.json": "{}"})
	kept := w.open(w.harmless())
	kept.merge("merge")
	missed, caught := w.open(files{"src/subtle.txt": "x"}).merge("squash"), w.open(breaking("r1")).merge("squash")
	w.commitSaying("main", w.tip("main"), "Revert\n\nThis reverts commit "+caught+".", files{"routes/r1.json": "{}"})
	w.land(files{"src/subtle.txt": deleted})
	w.land(project(1, shadowPolicy).with(files{configPath: deployConfig(`build = "sleep 0.3"`) + shadowPolicy}))
	w.clone = w.freshClone()
	w.git(w.clone, "remote", "remove", "origin")
	delete(w.env, "AGE_KEY")

	run := w.start("backtest", "--control-ref", "main")
	waitFor(t, "a change was judged", func() bool { return len(globIn(w.clone, ".git/sigil/backtest/*")) > 0 })
	if err := run.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	run.wait().wantExit(3, "run the same command to go on")
	w.wantNothingLeft()

	var test report.Backtest
	if err := json.Unmarshal([]byte(w.run("backtest", "--control-ref", "main", "--format", "json").wantExit(0, "6/6").stdout), &test); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range test.Changes {
		got = append(got, fmt.Sprint(c.PR, " ", c.Decision, " ", c.RevertedBy != nil))
	}
	if want := "0 REVIEW false,0 ALLOW false,0 ALLOW false,3 BLOCK true,2 ALLOW true,1 ALLOW false"; strings.Join(got, ",") != want || test.Resumed == 0 || test.Changes[4].Commit != missed {
		t.Errorf("got %s, want %s; %d resumed", got, want, test.Resumed)
	}
	t.Log(w.run("backtest", "--control-ref", "main", "--last", "5").wantExit(0, "[reverted by ", "would have allowed 1 change that did not stay").stdout)
	w.run("backtest", "--last", "0").wantExit(3, "--last must be")
}
