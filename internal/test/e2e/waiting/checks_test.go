package waiting

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// workflowRun returns what reports the jobs of one run of a workflow. A job with no conclusion is running.
func workflowRun(p *world.Pull, id int) func(job, conclusion string) {
	token := p.Token(`"checks": "write"`)
	return func(job, conclusion string) {
		state := `"status": "in_progress"`
		if conclusion != "" {
			state = fmt.Sprintf(`"conclusion": %q`, conclusion)
		}
		page := fmt.Sprintf("%s/%s/actions/runs/%d/job/1", p.URL, p.Repo, id)
		p.PostWithToken(token, "~/check-runs", fmt.Sprintf(`{"name": %q, "head_sha": %q, "details_url": %q, %s}`, job, p.Head, page, state))
	}
}

func TestAMergeWaitsForChecksThatAreNotRequired(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	status := func(state string) func(*world.Pull) { return func(p *world.Pull) { p.Check(p.Head, "lint", state) } }
	checkRun := func(conclusion, says string) hold {
		var job func(name, conclusion string)
		set := func(p *world.Pull) {
			job = workflowRun(p, 1)
			job("test", conclusion)
		}
		return hold{set, func(*world.Pull) { job("test", "success") }, says}
	}
	ignore := func(p *world.Pull) {
		p.Land(world.Files{world.ConfigPath: world.DeployConfig("") + world.AutoPolicy + world.MergingTables + `ignore_checks = ["li*"]`})
	}
	wantEachToHold(t, map[string]hold{
		"a pending status": {status("pending"), status("success"), "lint (running)"},
		"a red status":     {status("failure"), ignore, "lint (failed); re-run what failed, or list it in [ci] ignore_checks"},
		"a running job":    checkRun("", "test (running)"),
		"a red job":        checkRun("failure", "test (failed)"),
	})
}

func TestAMergeNeverWaitsForTheGateItself(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables+"comment = true")
	w.Land(world.Files{".github/workflows/ci.yml": "on: pull_request\njobs:\n" +
		"  judge: {name: The gate, steps: [{uses: acme/sigil-ci@v1}]}\n  test: {steps: [{run: make test}]}\n"})
	p := w.Open(w.Harmless())
	workflowRun(p, 1)("The gate", "failure")
	job := workflowRun(p, 2)
	job("The gate", "")
	job("test", "")
	job("Report for sigil/api", "")
	w.Check(p.Head, "sigil/api@release", "failure")
	step := w.Step("pull_request", p.Event("synchronize"), world.Files{"GITHUB_JOB": "judge", "GITHUB_RUN_ID": "2"})
	step.WantExit(0, "waiting for other checks: test (running);")
	if p.Merged() {
		t.Fatal("it was merged while the tests ran")
	}
	job("test", "timed_out")
	p.WantSweepMerges(false)
	if !strings.Contains(p.GateComments()[0].Body, "test (failed)") {
		t.Errorf("the comment is out of date: %s", p.GateComments()[0].Body)
	}
	w.WantNoWrites(func() { p.WantSweepMerges(false) })
	job("test", "success")
	p.WantSweepMerges(true)
}

func TestUnreadableChecksAreNoPass(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables)
	full := w.Env["GITHUB_TOKEN"]
	w.Env["GITHUB_TOKEN"] = w.Token(`"contents": "write", "statuses": "write", "pull_requests": "write"`)
	p := w.Open(w.Harmless())
	p.CI().WantExit(3, `"checks: read"`)
	if p.Merged() {
		t.Fatal("it was merged")
	}
	w.Env["GITHUB_TOKEN"] = full
	p.WantSweepMerges(true)
}

func TestTheGateBypassesNoRule(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	var job func(name, conclusion string)
	wantEachToHold(t, map[string]hold{
		"an approval": {
			func(p *world.Pull) { p.BypassableRuleset("main", world.ReviewRule(1)) }, review("reviewer", "APPROVE"), "1 approval",
		},
		"an approval of the last push": {func(p *world.Pull) {
			p.BypassableRuleset("main", world.ReviewRule(1, world.LastPush))
			p.Review("reviewer", "APPROVE")
			p.Push(p.Harmless())
		}, review("reviewer", "APPROVE"), "an approval"},
		"a red run beside a green status": {func(p *world.Pull) {
			p.BypassableRuleset("main", world.RequiredChecks("build"))
			p.Check(p.Head, "build", "success")
			job = workflowRun(p, 1)
			job("build", "failure")
		}, func(*world.Pull) { job("build", "success") }, "build is required, and has failed"},
		"a check that is pinned to an App": {func(p *world.Pull) {
			p.BypassableRuleset("main", world.CheckRule(fmt.Sprintf(`{"context": "build", "integration_id": %d}`, world.ActionsApp), false))
			p.Check(p.Head, "build", "success")
		}, func(p *world.Pull) {
			p.PostWithToken(p.Token(`"statuses": "write"`), "~/statuses/"+p.Head, `{"context": "build", "state": "success"}`)
		}, "build (not reported by the App"},
		"a branch that is behind": {func(p *world.Pull) {
			p.BypassableRuleset("main", world.CheckRule(`{"context": "sigil/api"}`, true))
			p.Land(p.Harmless())
		}, func(p *world.Pull) { p.PushAs("author", p.Tip("main"), p.Harmless()) }, "behind main"},
	})
}

func TestWhatGitHubItselfRefuses(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	t.Run("a private repository on the Free plan", func(t *testing.T) {
		w := world.TrustedWorld(t, world.MergingTables)
		w.API("maintainer", "PATCH", "~", `{"private": true}`, nil)
		w.API("maintainer", "POST", "/__twin/plans", `{"owner": "acme", "plan": "free"}`, nil)
		doc := w.Open(w.Harmless()).CI().Want("ALLOW")
		if doc.Merge.Action != report.MergeMerged {
			t.Errorf("the merge is %+v", doc.Merge)
		}
	})
	t.Run("a merge by the workflow's own token deploys nothing", func(t *testing.T) {
		w := world.TrustedWorld(t, world.MergingTables)
		w.Open(w.Harmless()).CI().WantExit(0, "starts no push workflow")
		w.Env["GITHUB_TOKEN"] = "twin-maintainer"
		if doc := w.Open(w.Harmless()).CI().Want("ALLOW"); doc.Merge.Action != report.MergeMerged || len(doc.Warnings) > 0 {
			t.Errorf("with another token the merge is %+v, and warns %q", doc.Merge, doc.Warnings)
		}
	})
	t.Run("a stack", func(t *testing.T) {
		w := world.TrustedWorld(t, world.MergingTables)
		lower := w.Open(w.Harmless())
		upper := w.OpenAgainst(lower.Branch, w.Harmless())
		w.API("author", "POST", "~/stacks", fmt.Sprintf(`{"pull_requests": [%d, %d]}`, lower.Number, upper.Number), nil)
		lower.WantHeld("a person must merge it")
	})
	t.Run("mergeability is not known yet", func(t *testing.T) {
		w := world.TrustedWorld(t, world.MergingTables)
		w.Ruleset("main", world.QueueRule("ALLGREEN"))
		p := w.Open(w.Harmless())
		pending := func(on bool) {
			w.API("maintainer", "POST", "/__twin/mergeability",
				fmt.Sprintf(`{"repository": %q, "number": %d, "pending": %v}`, w.Repo, p.Number, on), nil)
		}
		pending(true)
		p.WantMerge(report.MergeWaiting, "whether it can merge")
		pending(false)
		p.WantSweepMerges(true)
	})
	t.Run("a token that has not replicated", func(t *testing.T) {
		w := world.TrustedWorld(t, world.MergingTables)
		p := w.Open(w.Harmless())
		for _, git := range []bool{false, true} {
			w.Fault(fmt.Sprintf(`"kind": "error", "status": 401, "actor": "github-actions[bot]", "git": %v, "count": 1`, git))
		}
		p.WantMerge(report.MergeMerged, "")
	})
}
