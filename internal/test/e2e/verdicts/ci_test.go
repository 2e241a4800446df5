package verdicts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestOnlyAutoModeLiftsTheCeiling(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for mode, want := range map[string]string{"advisory": "advisory_mode_cap", "unset": "policy_mode_unset_cap"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			w := world.NewWorld(t, world.Project(2, "[policy.api]\n"+map[string]string{"advisory": `mode = "Advisory"`}[mode]))
			p := w.Open(w.Harmless())
			if doc := p.CI().Want("REVIEW " + want); doc.PolicyMode.String() != mode || !doc.ModeCapped {
				t.Errorf("the mode is %s", doc.PolicyMode)
			}
			p.WantStatus("failure", strings.Replace(world.CappedStatus, "shadow", mode, 1))
		})
	}
}

func TestAllowIsEarnedAndThenEnqueued(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.AutoPolicy+"[ci]\nauto_merge = true"))
	early := w.Open(w.Harmless())
	if doc := early.CI().Want("REVIEW trust_insufficient"); doc.ModeCapped ||
		doc.ModeCeiling != "allow" || doc.Merge.Action != report.MergeNone {
		t.Errorf("unexpected %+v", doc)
	}
	early.WantStatus("failure", "sigil: REVIEW — clean (2/2 passed); trust insufficient")
	w.EarnTrust()
	w.Ruleset("main", world.QueueRule("ALLGREEN"))

	p := w.Open(w.Harmless())
	w.WantNoWrites(func() {
		if doc := p.CI("--dry-run").Want("ALLOW"); !doc.DryRun || doc.ReportURL != nil {
			t.Errorf("unexpected %+v", doc)
		}
	})
	calls := w.Traced(func() { p.CI("--auto-merge=false").Want("ALLOW") })
	p.WantStatus("success", "sigil: ALLOW — clean (2/2 passed)")
	writes := slices.DeleteFunc(calls, func(c world.Call) bool { return !c.Write })
	if len(writes) != 3 || !writes[1].Git || p.Merged() {
		t.Errorf("want pending, the ledger's push and then green, with no merge; got %+v", writes)
	}
	doc := p.CI().Want("ALLOW")
	if doc.TrustLevel.String() != "MEDIUM" || doc.Merge.Action != report.MergeEnqueued || !p.Merged() {
		t.Errorf("unexpected %+v", doc)
	}
	if !strings.Contains(strings.Join(doc.Warnings, ""), "starts no merge_group run") {
		t.Errorf("no warning about the workflow's token: %q", doc.Warnings)
	}
}

func TestATokenThatCannotWriteTheLedger(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const readOnly = `"contents": "read", "statuses": "write", "pull_requests": "write"`
	t.Run("still gets the shadow status and comment", func(t *testing.T) {
		t.Parallel()
		w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
		w.Env["GITHUB_TOKEN"] = w.Token(readOnly)
		p := w.Open(w.Harmless())
		p.CI("--comment").Want("REVIEW shadow_mode_cap")
		p.WantStatus("failure", world.CappedStatus)
		if body := p.GateComments()[0].Body; !strings.Contains(body, "no trust is being earned") ||
			!strings.Contains(body, "contents: write") {
			t.Errorf("the comment is %s", body)
		}
	})
	t.Run("is a stale ledger in auto mode", func(t *testing.T) {
		t.Parallel()
		w := world.TrustedWorld(t, "")
		w.Env["GITHUB_TOKEN"] = w.Token(readOnly)
		p := w.Open(w.Harmless())
		p.CI("--auto-merge").Want("REVIEW ledger_stale")
		p.WantStatus("failure", "sigil: REVIEW — clean (2/2 passed); ledger stale")

		w.Env["GITHUB_TOKEN"] = "twin-gate"
		w.Land(world.Files{world.ConfigPath: world.DeployConfig("") + world.AutoPolicy + "[ledger]\nmax_staleness_for_allow = \"1ns\""})
		p.CI().Want("REVIEW ledger_stale")
	})
}

func TestWhenDecidingFails(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	clean, broken := w.Open(w.Harmless()), w.Open(world.Breaking("r1", "r2"))

	w.Fault(`"kind": "error", "git": true, "write": true`)
	if doc := clean.CI().Want("REVIEW decide_failed"); doc.DecideError == nil || doc.ModeCapped || doc.ModeCapReason != nil {
		t.Errorf("unexpected %+v", doc)
	}
	w.ClearFaults()
	clean.WantStatus("failure", "sigil: decide failed, needs review")

	w.Env["AGE_KEY"] = "not a key"
	clean.CI().WantExit(1, "AGE_KEY: line 1 is not an age secret key")
	delete(w.Env, "AGE_KEY")
	clean.CI().WantExit(1, "AGE_KEY is not set").Want("REVIEW decide_failed")
	broken.CI().Want("BLOCK regression low_satisfaction decide_failed")
	broken.WantStatus("failure", "sigil: decide failed, needs review")
	w.WantNoWrites(func() { clean.CI("--dry-run").Want("REVIEW shadow_mode_cap") })
}

func TestAChangeCannotSetItsOwnExam(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	lenient := world.Files{world.ConfigPath: world.DeployConfig("") + world.AutoPolicy + "[eval]\nquarantine = { r1 = \"2999-01-01\" }"}
	p := w.Open(world.Breaking("r1").With(lenient))
	// The working tree is the change's own, as on a CI runner, and has work in progress.
	w.Git(w.Clone, "fetch", "origin", p.Branch)
	w.Git(w.Clone, "checkout", "--detach", p.Head)
	if err := os.Remove(filepath.Join(w.Clone, "scenarios/api/r1.lua")); err != nil {
		t.Fatal(err)
	}
	state := func() string {
		return w.Git(w.Clone, "status", "--porcelain", "--branch") + w.Git(w.Clone, "for-each-ref")
	}
	before := state()
	if doc := p.CI().Want("BLOCK regression low_satisfaction governance_files_changed"); doc.PolicyMode.String() != "shadow" {
		t.Errorf("the mode is %s", doc.PolicyMode)
	}
	if after := state(); after != before {
		t.Errorf("the clone changed from\n%s\nto\n%s", before, after)
	}

	// Any author can push a branch named main where that is not the default one.
	trunk := world.NewWorldOn(t, "trunk", w.Identity, world.Project(2, world.ShadowPolicy))
	trunk.Commit("main", trunk.Tip("trunk"), lenient)
	trunk.Clone = trunk.FreshClone()
	trunk.Open(world.Breaking("r1")).CI().Want("BLOCK regression low_satisfaction")
}

func TestSHANamesTheHeadThatIsJudged(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, "")
	w.Ruleset("main", world.QueueRule("ALLGREEN"))
	p := w.Open(w.Harmless())
	older := p.Head
	p.Push(world.Breaking("r1"))
	doc := p.CI("--sha", older[:10], "--auto-merge").Want("ALLOW")
	if doc.HeadSHA != older || w.Status(older, "sigil/api").State != "success" || len(w.Statuses(p.Head)) > 0 {
		t.Errorf("unexpected %+v", doc)
	}
	if p.Merged() || !strings.Contains(doc.Merge.Reason, "the head has moved") {
		t.Errorf("the merge is %+v", doc.Merge)
	}
}

func TestTheWaysToNameAPullRequest(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	p := w.Open(w.Harmless())
	delete(w.Env, "GITHUB_API_URL")
	w.Run(p.Name(), "--github-api-url", w.URL).WantExit(1, "acme/api#1")
	w.Run("ci", w.URL+"/acme/api/pull/1/files", "--github-api-url", w.URL+"/api/v3",
		"--control-ref", "origin/main").WantExit(1, "acme/api#1")
}

func TestEvalAndDecideOnAClone(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	good, bad, dead := w.Open(w.Harmless()), w.Open(world.Breaking("r1")), w.Open(world.Files{"crash-at-start": ""})
	delete(w.Env, "GITHUB_TOKEN")
	delete(w.Env, "AGE_KEY")
	calls := w.Traced(func() {
		w.Run("decide", good.Branch, "--format", "json").WantExit(1, "has no eval of",
			"sigil-ci eval").Want("REVIEW eval_incomplete decide_failed")
		w.Run("eval", good.Head).WantExit(0, "PASS", "2/2 passed")
		w.Run("eval", "pull/2/head", "--format", "json").WantExit(1, `"status":"fail"`)
		w.Run("eval", "origin/"+dead.Branch).WantExit(2, "INCOMPLETE", "cannot open the database")
		if doc := w.Run("decide", good.Branch, "--format", "json").Want("REVIEW shadow_mode_cap"); !doc.DryRun || len(doc.Scenarios) != 2 {
			t.Errorf("unexpected %+v", doc)
		}
		w.Run("decide", bad.Head, "--format", "json").Want("BLOCK regression low_satisfaction")
		w.Run("eval", "no-such-branch").WantExit(3, "no-such-branch", "hint:")
	})
	if i := slices.IndexFunc(calls, func(c world.Call) bool { return !c.Git || c.Write }); i >= 0 {
		t.Errorf("it called GitHub: %+v", calls[i])
	}

	w.Land(world.Files{"scenarios/api/r3.lua": world.Checks("r2", "P1")})
	w.Git(w.Clone, "fetch")
	w.Run("decide", good.Head).WantExit(1, "have changed since eval")
	w.WantNothingLeft()
}
