package verdicts

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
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
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, "")
	w.Land(world.Files{
		world.ConfigPath: world.DeployConfig("") + world.AutoPolicy + regoTables + "timeout_seconds = 1",
		regoPath:         regoPolicy,
	})
	p := w.Open(w.Harmless())
	p.CI().Want("ALLOW")
	w.API("maintainer", "POST", p.Issue("/labels"), `{"labels": ["forbidden"]}`, nil)
	p.CI().Want("BLOCK opa_policy")
	if doc := w.Open(world.Files{"db/1.sql": "x"}).CI().Want("REVIEW opa_policy"); doc.Reasons[0].Message != "author changes a migration" {
		t.Errorf("the reason is %+v", doc.Reasons[0])
	}
	w.Open(world.Breaking("r1")).CI().Want("BLOCK regression low_satisfaction")
	w.Open(world.Files{"db/2.sql": "x", regoPath: "package sigil\ndecide := \"allow\""}).
		CI().Want("REVIEW governance_files_changed opa_policy")

	p = w.Open(w.Harmless())
	for source, says := range map[string]string{
		"package sigil\ndecide :=":                "does not compile",
		"package sigil\ndecide := \"x\" if false": "is undefined",
		"package sigil\ndecide := true":           "malformed",
		"package sigil\ndecide := http.send({})":  "undefined function http.send",
		world.Deleted:                             "no such file",
		"package sigil\nn := numbers.range(1, 999)\n" +
			"decide := \"allow\" if { some a in n; some b in n; some c in n; a + b + c < 0 }": "no answer within 1s",
	} {
		w.Land(world.Files{regoPath: source})
		if doc := p.CI("--auto-merge").Want("REVIEW decide_failed"); !strings.Contains(*doc.DecideError, says) {
			t.Errorf("want %q in %q", says, *doc.DecideError)
		}
		p.WantStatus("failure", "sigil: decide failed, needs review")
	}
}

func TestPolicyTest(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.AutoPolicy))
	w.Run("policy", "test").WantExit(3, ".sigil/tests")
	world.WriteFiles(t, w.Clone, world.Files{
		world.ConfigPath: world.DeployConfig("") + world.AutoPolicy + "never_auto = [\"money\"]\n" +
			regoTables + "[risk.path_rules]\nr3 = [\"auth/**\"]\n[risk.tags]\nmoney = [\"billing/**\"]",
		regoPath: regoPolicy,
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
	before := w.Git(w.Clone, "status", "--porcelain") + w.Git(w.Clone, "count-objects")
	w.Run("policy", "test").WantExit(0, "10 of 10 cases passed")
	if after := w.Git(w.Clone, "status", "--porcelain") + w.Git(w.Clone, "count-objects"); after != before {
		t.Errorf("the clone was\n%s\nand is\n%s", before, after)
	}
	w.Run("policy", "test", "wrong.yaml").WantExit(1, "FAIL  hopeful", "expects ALLOW, and the gate says REVIEW", "frozen")
	w.Run("policy", "test", "typo.yaml").WantExit(3, "typo.yaml", "line 2: field path not found")
	w.Run("policy", "test", "vague.yaml").WantExit(0)
	world.WriteFiles(t, w.Clone, world.Files{regoPath: "package sigil\ndecide :="})
	w.Run("policy", "test", "vague.yaml").WantExit(1, "does not compile")
	w.WantNothingLeft()
}

func TestBacktest(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Files{"routes/r1.json": "{}"})
	kept := w.Open(w.Harmless())
	kept.Merge("merge")
	missed, caught := w.Open(world.Files{"src/subtle.txt": "x"}).Merge("squash"), w.Open(world.Breaking("r1")).Merge("squash")
	w.CommitSaying("main", w.Tip("main"), "Revert\n\nThis reverts commit "+caught+".", world.Files{"routes/r1.json": "{}"})
	w.Land(world.Files{"src/subtle.txt": world.Deleted})
	w.Land(world.Project(1, world.ShadowPolicy).With(world.Files{
		world.ConfigPath: world.DeployConfig(`build = "sleep 0.3"`) + world.ShadowPolicy,
	}))
	w.Clone = w.FreshClone()
	w.Git(w.Clone, "remote", "remove", "origin")
	delete(w.Env, "AGE_KEY")

	run := e2e.Start(w, "backtest", "--control-ref", "main")
	world.WaitFor(t, "a change was judged", func() bool { return len(world.GlobIn(w.Clone, ".git/sigil/backtest/*")) > 0 })
	if err := run.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	run.Finish().WantExit(3, "run the same command to go on")
	w.WantNothingLeft()

	var test report.Backtest
	if err := json.Unmarshal([]byte(w.Run("backtest", "--control-ref", "main", "--format", "json").WantExit(0, "5/5").Stdout),
		&test); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range test.Changes {
		got = append(got, fmt.Sprint(c.PR, " ", c.Decision, " ", c.RevertedBy != nil))
	}
	if want := "0 ALLOW false,0 ALLOW false,3 BLOCK true,2 ALLOW true,1 ALLOW false"; strings.Join(got, ",") != want ||
		test.Resumed == 0 || test.LeftOut != 1 || test.Changes[3].Commit != missed {
		t.Errorf("got %s, want %s; %d resumed", got, want, test.Resumed)
	}
	t.Log(w.Run("backtest", "--control-ref", "main", "--last", "5").WantExit(0,
		"[reverted by ", "would have allowed 1 change that did not stay").Stdout)
	w.Run("backtest", "--last", "0").WantExit(3, "--last must be")
}
