package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
)

const cappedStatus = "sigil: REVIEW — clean (2/2 passed); capped by shadow mode (ceiling: review)"

func TestACleanChangeInShadowMode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy))
	baseline, p := w.tip("main"), w.open(w.harmless())
	w.land(w.harmless())

	var out outcome
	calls := w.traced(func() { out = p.ci("--service", "api", "--comment") })
	doc := out.want("REVIEW shadow_mode_cap")
	p.wantStatus("failure", cappedStatus)
	if first := w.statuses(p.head)[1]; first.State != "pending" || first.Description != "sigil: evaluating" {
		t.Errorf("the first status was %+v", first)
	}
	if doc.HeadSHA != p.head || doc.BaselineSHA != baseline || !doc.ModeCapped || *doc.ModeCapReason != "shadow_mode_cap" || doc.ModeCeiling != "review" ||
		doc.Satisfaction != 1 || doc.Confidence != 1 || doc.Counts.Passed != 2 || doc.DecideError != nil {
		t.Errorf("unexpected %s", out)
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(out.stdout), &fields); err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(`schema_version service eval_id head_sha baseline_sha decision reasons policy_mode mode_ceiling mode_capped
		mode_cap_reason decide_error trust_level satisfaction confidence counts scenarios holdouts provenance dry_run report_url merge warnings`) {
		if fields[name] == nil {
			t.Errorf("the JSON lacks %s", name)
		}
	}

	path, linked := strings.CutPrefix(w.status(p.head, "sigil/api").TargetURL, w.url+"/acme/api/blob/sigil/ledger/")
	if page := w.git(w.desk, "show", w.tip("sigil/ledger")+":"+path); !linked || !strings.Contains(page, doc.EvalID) {
		t.Errorf("the status links to %q, which holds %q", path, page)
	}
	if comments := p.gateComments(); len(comments) != 1 || !strings.Contains(comments[0].Body, "capped by shadow mode") {
		t.Errorf("the comments are %+v", comments)
	}

	calls = slices.DeleteFunc(calls, func(c call) bool { return c.Git })
	if writes := slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return !c.Write }); len(calls) > 10 || len(writes) > 3 {
		t.Errorf("a first verdict took %d calls and %d writes: %+v", len(calls), len(writes), calls)
	}
	t.Logf("a first verdict took %d API calls", len(calls))
	w.wantNoWrites(func() { p.ci("--comment").want("REVIEW shadow_mode_cap") })
	w.wantNothingLeft()
}

func TestOnlyAutoModeLiftsTheCeiling(t *testing.T) {
	t.Parallel()
	for mode, want := range map[string]string{"advisory": "advisory_mode_cap", "unset": "policy_mode_unset_cap"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, project(2, "[policy.api]\n"+map[string]string{"advisory": `mode = "Advisory"`}[mode]))
			p := w.open(w.harmless())
			if doc := p.ci().want("REVIEW " + want); doc.PolicyMode.String() != mode || !doc.ModeCapped {
				t.Errorf("the mode is %s", doc.PolicyMode)
			}
			p.wantStatus("failure", strings.Replace(cappedStatus, "shadow", mode, 1))
		})
	}
}

func TestARegressionIsBlockedAndNothingSpeaksOfACap(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(8, shadowPolicy+"[ci]\ncomment = true"))
	p := w.open(breaking("r1"))
	out := w.run(p.name()).wantExit(2, "BLOCK", "scenarios/api/r1.lua:4", `expect(sigil.get("/r1").status == 200)`, "left:  500", "right: 200", "Next: ")
	p.wantStatus("failure", "sigil: BLOCK — 7/8 passed, 1 failed, 1 regression")
	prose, facts, _ := strings.Cut(p.gateComments()[0].Body, "<details>")
	if !strings.Contains(prose, "left:  500") || !strings.Contains(prose, "sigil-ci eval "+p.head) || !strings.Contains(facts, `"mode_capped":false`) {
		t.Errorf("the comment is %s%s", prose, facts)
	}
	if text := out.stdout + prose; strings.Contains(text, "cap") || strings.Contains(text, "ceiling") {
		t.Errorf("it speaks of a cap: %s", text)
	}

	p.push(files{"routes/r1.json": `{"body": "fixed"}`})
	p.ci().want("REVIEW shadow_mode_cap")
	if comments := p.gateComments(); len(comments) != 1 || !strings.Contains(comments[0].Body, "clean (8/8 passed)") {
		t.Errorf("the comment was not edited in place: %+v", comments)
	}
}

func TestAllowIsEarnedAndThenEnqueued(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, autoPolicy+"[ci]\nauto_merge = true"))
	early := w.open(w.harmless())
	if doc := early.ci().want("REVIEW trust_insufficient"); doc.ModeCapped || doc.ModeCeiling != "allow" || doc.Merge.Action != report.MergeNone {
		t.Errorf("unexpected %+v", doc)
	}
	early.wantStatus("failure", "sigil: REVIEW — clean (2/2 passed); trust insufficient")
	w.earnTrust()
	w.ruleset("main", queueRule("ALLGREEN"))

	p := w.open(w.harmless())
	w.wantNoWrites(func() {
		if doc := p.ci("--dry-run").want("ALLOW"); !doc.DryRun || doc.ReportURL != nil {
			t.Errorf("unexpected %+v", doc)
		}
	})
	calls := w.traced(func() { p.ci("--auto-merge=false").want("ALLOW") })
	p.wantStatus("success", "sigil: ALLOW — clean (2/2 passed)")
	writes := slices.DeleteFunc(calls, func(c call) bool { return !c.Write })
	if len(writes) != 3 || !writes[1].Git || p.merged() {
		t.Errorf("want pending, the ledger's push and then green, with no merge; got %+v", writes)
	}
	doc := p.ci().want("ALLOW")
	if doc.TrustLevel.String() != "MEDIUM" || doc.Merge.Action != report.MergeEnqueued || !p.merged() {
		t.Errorf("unexpected %+v", doc)
	}
	if !strings.Contains(strings.Join(doc.Warnings, ""), "starts no merge_group run") {
		t.Errorf("no warning about the workflow's token: %q", doc.Warnings)
	}
}

func TestATokenThatCannotWriteTheLedger(t *testing.T) {
	t.Parallel()
	const readOnly = `"contents": "read", "statuses": "write", "pull_requests": "write"`
	t.Run("still gets the shadow status and comment", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t, project(2, shadowPolicy))
		w.env["GITHUB_TOKEN"] = w.token(readOnly)
		p := w.open(w.harmless())
		p.ci("--comment").want("REVIEW shadow_mode_cap")
		p.wantStatus("failure", cappedStatus)
		if body := p.gateComments()[0].Body; !strings.Contains(body, "no trust is being earned") || !strings.Contains(body, "contents: write") {
			t.Errorf("the comment is %s", body)
		}
	})
	t.Run("is a stale ledger in auto mode", func(t *testing.T) {
		t.Parallel()
		w := trustedWorld(t, "")
		w.env["GITHUB_TOKEN"] = w.token(readOnly)
		p := w.open(w.harmless())
		p.ci("--auto-merge").want("REVIEW ledger_stale")
		p.wantStatus("failure", "sigil: REVIEW — clean (2/2 passed); ledger stale")

		w.env["GITHUB_TOKEN"] = "twin-gate"
		w.land(files{configPath: deployConfig("") + autoPolicy + "[ledger]\nmax_staleness_for_allow = \"1ns\""})
		p.ci().want("REVIEW ledger_stale")
	})
}

func TestWhenDecidingFails(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy))
	clean, broken := w.open(w.harmless()), w.open(breaking("r1", "r2"))

	w.fault(`"kind": "error", "git": true, "write": true`)
	if doc := clean.ci().want("REVIEW decide_failed"); doc.DecideError == nil || doc.ModeCapped || doc.ModeCapReason != nil {
		t.Errorf("unexpected %+v", doc)
	}
	w.clearFaults()
	clean.wantStatus("failure", "sigil: decide failed, needs review")

	w.env["AGE_KEY"] = "not a key"
	clean.ci().wantExit(1, "AGE_KEY: line 1 is not an age secret key")
	delete(w.env, "AGE_KEY")
	clean.ci().wantExit(1, "AGE_KEY is not set").want("REVIEW decide_failed")
	broken.ci().want("BLOCK regression low_satisfaction decide_failed")
	broken.wantStatus("failure", "sigil: decide failed, needs review")
	w.wantNoWrites(func() { clean.ci("--dry-run").want("REVIEW shadow_mode_cap") })
}

func TestAChangeCannotSetItsOwnExam(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy))
	lenient := files{configPath: deployConfig("") + autoPolicy + "[eval]\nquarantine = { r1 = \"2999-01-01\" }"}
	p := w.open(breaking("r1").with(lenient))
	// The working tree is the change's own, as on a CI runner, and has work in progress.
	w.git(w.clone, "fetch", "origin", p.branch)
	w.git(w.clone, "checkout", "--detach", p.head)
	if err := os.Remove(filepath.Join(w.clone, "scenarios/api/r1.lua")); err != nil {
		t.Fatal(err)
	}
	state := func() string {
		return w.git(w.clone, "status", "--porcelain", "--branch") + w.git(w.clone, "for-each-ref")
	}
	before := state()
	if doc := p.ci().want("BLOCK regression low_satisfaction governance_files_changed"); doc.PolicyMode.String() != "shadow" {
		t.Errorf("the mode is %s", doc.PolicyMode)
	}
	if after := state(); after != before {
		t.Errorf("the clone changed from\n%s\nto\n%s", before, after)
	}

	// Any author can push a branch named main where that is not the default one.
	trunk := newWorldOn(t, "trunk", w.identity, project(2, shadowPolicy))
	trunk.commit("main", trunk.tip("trunk"), lenient)
	trunk.clone = trunk.freshClone()
	trunk.open(breaking("r1")).ci().want("BLOCK regression low_satisfaction")
}

func TestSHANamesTheHeadThatIsJudged(t *testing.T) {
	t.Parallel()
	w := trustedWorld(t, "")
	w.ruleset("main", queueRule("ALLGREEN"))
	p := w.open(w.harmless())
	older := p.head
	p.push(breaking("r1"))
	doc := p.ci("--sha", older[:10], "--auto-merge").want("ALLOW")
	if doc.HeadSHA != older || w.status(older, "sigil/api").State != "success" || len(w.statuses(p.head)) > 0 {
		t.Errorf("unexpected %+v", doc)
	}
	if p.merged() || !strings.Contains(doc.Merge.Reason, "the head has moved") {
		t.Errorf("the merge is %+v", doc.Merge)
	}
}

func TestTheWaysToNameAPullRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy))
	p := w.open(w.harmless())
	delete(w.env, "GITHUB_API_URL")
	w.run(p.name(), "--github-api-url", w.url).wantExit(1, "acme/api#1")
	w.run("ci", w.url+"/acme/api/pull/1/files", "--github-api-url", w.url+"/api/v3", "--control-ref", "origin/main").wantExit(1, "acme/api#1")
}

func TestEvalAndDecideOnAClone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy))
	good, bad, dead := w.open(w.harmless()), w.open(breaking("r1")), w.open(files{"crash-at-start": ""})
	delete(w.env, "GITHUB_TOKEN")
	delete(w.env, "AGE_KEY")
	calls := w.traced(func() {
		w.run("decide", good.branch, "--format", "json").wantExit(1, "has no eval of", "sigil-ci eval").want("REVIEW eval_incomplete decide_failed")
		w.run("eval", good.head).wantExit(0, "PASS", "2/2 passed")
		w.run("eval", "pull/2/head", "--format", "json").wantExit(1, `"status":"fail"`)
		w.run("eval", "origin/"+dead.branch).wantExit(2, "INCOMPLETE", "cannot open the database")
		if doc := w.run("decide", good.branch, "--format", "json").want("REVIEW shadow_mode_cap"); !doc.DryRun || len(doc.Scenarios) != 2 {
			t.Errorf("unexpected %+v", doc)
		}
		w.run("decide", bad.head, "--format", "json").want("BLOCK regression low_satisfaction")
		w.run("eval", "no-such-branch").wantExit(3, "no-such-branch", "hint:")
	})
	if i := slices.IndexFunc(calls, func(c call) bool { return !c.Git || c.Write }); i >= 0 {
		t.Errorf("it called GitHub: %+v", calls[i])
	}

	w.land(files{"scenarios/api/r3.lua": checks("r2", "P1")})
	w.git(w.clone, "fetch")
	w.run("decide", good.head).wantExit(1, "have changed since eval")
	w.wantNothingLeft()
}
