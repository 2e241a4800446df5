package merging

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestASweepJudgesWhatIsDueAndNothingElse(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy+"[ci]\ncomment = true"))
	clean, broken := w.Open(w.Harmless()), w.Open(world.Breaking("r1"))
	w.WantNoWrites(func() { w.Run("sweep", "--dry-run").WantExit(0, "BLOCK") })
	if docs := w.Run("sweep", "acme/api", "--format", "json").WantExit(0, "swept 2 pull requests").Docs(); len(docs) != 2 {
		t.Fatalf("it gave %d verdicts", len(docs))
	}
	clean.WantStatus("failure", world.CappedStatus)
	w.WantNoWrites(func() { w.Run("sweep").WantExit(0) })

	// Any writer can post any status.
	w.Check(broken.Head, "sigil/api", "success")
	clean.Review("reviewer", "APPROVE")
	if out := w.Run("sweep").WantExit(0); out.Stdout != "" {
		t.Errorf("it judged again: %s", out)
	}
	broken.WantStatus("failure", "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")
	clean.WantStatus("success", "sigil: REVIEW — approved by @reviewer")

	w.Pass(25 * time.Hour)
	if docs := w.Run("sweep", "--format", "json").WantExit(0).Docs(); len(docs) != 1 ||
		docs[0].HeadSHA != clean.Head || docs[0].ReusedFrom != "" {
		t.Errorf("the green one's expired eval was not run again: %+v", docs)
	}
	clean.WantStatus("success", "sigil: REVIEW — approved by @reviewer")

	w.Env["AGE_KEY"] = world.Must(keys.Generate()).FileText()
	w.Run("sweep").WantExit(3, "cannot be trusted")
	clean.WantStatus("failure", "sigil: decide failed, needs review")
}

func TestAPendingStatusAlwaysEnds(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	once, twice := w.Open(w.Harmless()), w.Open(w.Harmless())
	kill := func(p *world.Pull) {
		w.Fault(`"kind": "timeout", "path": "/graphql", "skip": 1`) // the list of closed pull requests
		run := e2e.Start(w, "ci", p.Name())
		world.WaitFor(t, "the eval ended", func() bool {
			var faults []struct{ Fired int }
			w.API("maintainer", "GET", "/__twin/faults", "", &faults)
			return faults[0].Fired > 0
		})
		if err := run.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		run.Finish()
		w.ClearFaults()
		p.WantStatus("pending", "sigil: evaluating")
	}
	kill(twice)
	w.Pass(time.Hour)
	kill(twice)
	kill(once)
	w.WantNoWrites(func() { w.Run("sweep").WantExit(0) })

	w.Pass(time.Hour)
	w.Run("sweep").WantExit(0, "two runs in a row began and never ended")
	once.WantStatus("failure", world.CappedStatus)
	twice.WantStatus("failure", "sigil: REVIEW — eval incomplete")
}

func TestOurCommentIsFoundAmongOthers(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy+"[ci]\ncomment = true"))
	p := w.Open(w.Harmless())
	forged := p.Say("author", report.Marker("api")+"\nALLOW")
	for i := range 310 {
		p.Say("author", fmt.Sprint("Comment ", i))
	}
	p.CI().WantExit(1)
	p.Push(world.Breaking("r1"))
	p.CI().WantExit(2)
	var theirs world.Comment
	w.API("author", "GET", fmt.Sprint("~/issues/comments/", forged), "", &theirs)
	if ours := p.GateComments(); len(ours) != 1 || !strings.Contains(ours[0].Body, "BLOCK") || !strings.HasSuffix(theirs.Body, "\nALLOW") {
		t.Errorf("ours are %+v, and theirs is %+v", ours, theirs)
	}
}

func TestAnUnsteadyGitHub(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables+"comment = true")
	through := func(faults ...string) {
		t.Helper()
		p := w.Open(w.Harmless())
		for _, fault := range faults {
			w.Fault(fault + `, "count": 1`)
		}
		id := p.CI().Want("ALLOW").EvalID
		var fired []struct{ Fired int }
		w.API("maintainer", "GET", "/__twin/faults", "", &fired)
		w.ClearFaults()
		if strings.Contains(fmt.Sprint(fired), "{0}") {
			t.Errorf("not every fault struck: %v", fired)
		}
		p.WantStatus("success", world.AllowedStatus)
		if decided := strings.Count(w.Git(w.Desk, "grep", "-h", id, w.Tip("sigil/ledger"), "--", "api/log"),
			"eval.decision"); !p.Merged() || len(p.GateComments()) != 1 || decided != 1 {
			t.Errorf("merged: %v, with %d comments and %d decisions", p.Merged(), len(p.GateComments()), decided)
		}
	}
	lost := func(path string) string { return fmt.Sprintf(`"kind": "lost_reply", "write": true, "path": %q`, path) }
	through(lost("*/statuses/*"), lost("*/comments"), lost("*/merge"), lost("*/git-receive-pack"))
	through(`"kind": "secondary_rate_limit", "path": "*/statuses/*"`, `"kind": "rate_limit", "path": "/graphql"`)
	w.Ruleset("main", world.QueueRule("ALLGREEN"))
	through(`"kind": "lost_reply", "field": "enqueuePullRequest"`)

	p := w.Open(w.Harmless())
	w.Fault(`"kind": "graphql_error", "field": "enqueuePullRequest", "type": "UNPROCESSABLE", "message": "Something new"`)
	p.WantMerge(report.MergeFailed, "Something new")
	if p.Merged() {
		t.Error("an error inside a 200 was taken for success")
	}
	w.ClearFaults()

	// Without the list of closed pull requests, a revert could go unseen.
	w.Fault(`"kind": "graphql_error", "skip": 1, "count": 1, "type": "FORBIDDEN"`)
	p.CI().Want("REVIEW ledger_stale")
	w.ClearFaults()
	w.Run("sweep").WantExit(0)
	if !p.Merged() {
		t.Error("the sweep did not finish it")
	}
}

func TestRepositoriesAsTheyCome(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorldOn(t, "trunk", world.Must(keys.Generate()), world.Project(2, world.ShadowPolicy))
	baseline, p := w.Land(w.Harmless()), w.Open(w.Harmless())
	w.Land(w.Harmless())
	w.Land(w.Harmless())
	w.Clone = w.FreshClone("--depth=1")
	if doc := p.CI().Want("REVIEW shadow_mode_cap"); doc.BaselineSHA != baseline {
		t.Errorf("in a shallow clone the baseline is %s", doc.BaselineSHA)
	}
	p.WantStatus("failure", world.CappedStatus)

	orphan := w.OpenFromFork(world.Breaking("r1"))
	w.API("author", "DELETE", "/repos/author/api", "", nil)
	w.API("maintainer", "PATCH", orphan.Path(""), `{"state": "open"}`, nil)
	orphan.CI().Want("BLOCK regression low_satisfaction")

	p = w.Open(w.Harmless())
	w.API("maintainer", "PATCH", "~", `{"name": "renamed"}`, nil)
	doc := p.CI("--comment").Want("REVIEW shadow_mode_cap")
	w.Repo = "acme/renamed"
	p.WantStatus("failure", world.CappedStatus)
	if !strings.Contains(*doc.ReportURL, "/acme/renamed/") || len(p.GateComments()) != 1 {
		t.Errorf("the report is at %s", *doc.ReportURL)
	}
}

func TestNearGitHubsCapTheLastStatusIsAFailure(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	p := w.Open(w.Harmless())
	p.Review("reviewer", "APPROVE")
	for range 989 {
		w.Check(p.Head, "sigil/api", "success")
	}
	p.CI().WantExit(1)
	p.WantStatus("failure", "sigil: REVIEW — this commit has had too many statuses; push a new one")
	w.WantNoWrites(func() { p.CI().WantExit(1) })
}
