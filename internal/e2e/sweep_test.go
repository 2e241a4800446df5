package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/keys"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

func TestASweepJudgesWhatIsDueAndNothingElse(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy+"[ci]\ncomment = true"))
	clean, broken := w.open(w.harmless()), w.open(breaking("r1"))
	w.wantNoWrites(func() { w.run("sweep", "--dry-run").wantExit(0, "BLOCK") })
	if docs := w.run("sweep", "acme/api", "--format", "json").wantExit(0, "swept 2 pull requests").docs(); len(docs) != 2 {
		t.Fatalf("it gave %d verdicts", len(docs))
	}
	clean.wantStatus("failure", cappedStatus)
	w.wantNoWrites(func() { w.run("sweep").wantExit(0) })

	// Any writer can post any status.
	w.check(broken.head, "sigil/api", "success")
	clean.review("reviewer", "APPROVE")
	if out := w.run("sweep").wantExit(0); out.stdout != "" {
		t.Errorf("it judged again: %s", out)
	}
	broken.wantStatus("failure", "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")
	clean.wantStatus("success", "sigil: REVIEW — approved by @reviewer")

	w.pass(25 * time.Hour)
	if docs := w.inProcess("sweep", "--format", "json").wantExit(0).docs(); len(docs) != 1 || docs[0].HeadSHA != clean.head || docs[0].ReusedFrom != "" {
		t.Errorf("the green one's expired eval was not run again: %+v", docs)
	}
	clean.wantStatus("success", "sigil: REVIEW — approved by @reviewer")

	w.env["AGE_KEY"] = must(keys.Generate()).FileText()
	w.run("sweep").wantExit(3, "cannot be trusted")
	clean.wantStatus("failure", "sigil: decide failed, needs review")
}

func TestAPendingStatusAlwaysEnds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy))
	once, twice := w.open(w.harmless()), w.open(w.harmless())
	kill := func(p *pull) {
		w.fault(`"kind": "timeout", "field": "pullRequests"`)
		run := w.start("ci", p.name())
		waitFor(t, "the eval ended", func() bool {
			var faults []struct{ Fired int }
			w.api("maintainer", "GET", "/__twin/faults", "", &faults)
			return faults[0].Fired > 0
		})
		if err := run.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		run.wait()
		w.clearFaults()
		p.wantStatus("pending", "sigil: evaluating")
	}
	kill(twice)
	w.pass(time.Hour)
	kill(twice)
	kill(once)
	w.wantNoWrites(func() { w.inProcess("sweep").wantExit(0) })

	w.pass(time.Hour)
	w.inProcess("sweep").wantExit(0, "two runs in a row began and never ended")
	once.wantStatus("failure", cappedStatus)
	twice.wantStatus("failure", "sigil: REVIEW — eval incomplete")
}

func TestOurCommentIsFoundAmongOthers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy+"[ci]\ncomment = true"))
	p := w.open(w.harmless())
	forged := p.say("author", report.Marker("api")+"\nALLOW")
	for i := range 310 {
		p.say("author", fmt.Sprint("Comment ", i))
	}
	p.ci().wantExit(1)
	p.push(breaking("r1"))
	p.ci().wantExit(2)
	var theirs comment
	w.api("author", "GET", fmt.Sprint("~/issues/comments/", forged), "", &theirs)
	if ours := p.gateComments(); len(ours) != 1 || !strings.Contains(ours[0].Body, "BLOCK") || !strings.HasSuffix(theirs.Body, "\nALLOW") {
		t.Errorf("ours are %+v, and theirs is %+v", ours, theirs)
	}
}

func TestAnUnsteadyGitHub(t *testing.T) {
	t.Parallel()
	w := trustedWorld(t, mergingTables+"comment = true")
	through := func(faults ...string) {
		t.Helper()
		p := w.open(w.harmless())
		for _, fault := range faults {
			w.fault(fault + `, "count": 1`)
		}
		id := p.ci().want("ALLOW").EvalID
		var fired []struct{ Fired int }
		w.api("maintainer", "GET", "/__twin/faults", "", &fired)
		if w.clearFaults(); strings.Contains(fmt.Sprint(fired), "{0}") {
			t.Errorf("not every fault struck: %v", fired)
		}
		p.wantStatus("success", allowedStatus)
		if decided := strings.Count(w.git(w.desk, "grep", "-h", id, w.tip("sigil/ledger"), "--", "api/log"), "eval.decision"); !p.merged() || len(p.gateComments()) != 1 || decided != 1 {
			t.Errorf("merged: %v, with %d comments and %d decisions", p.merged(), len(p.gateComments()), decided)
		}
	}
	lost := func(path string) string { return fmt.Sprintf(`"kind": "lost_reply", "write": true, "path": %q`, path) }
	through(lost("*/statuses/*"), lost("*/comments"), lost("*/merge"), lost("*/git-receive-pack"))
	through(`"kind": "secondary_rate_limit", "path": "*/statuses/*"`, `"kind": "rate_limit", "path": "/graphql"`)
	w.ruleset("main", queueRule("ALLGREEN"))
	through(`"kind": "lost_reply", "field": "enqueuePullRequest"`)

	p := w.open(w.harmless())
	w.fault(`"kind": "graphql_error", "field": "enqueuePullRequest", "type": "UNPROCESSABLE", "message": "Something new"`)
	if p.wantMerge(report.MergeFailed, "Something new"); p.merged() {
		t.Error("an error inside a 200 was taken for success")
	}
	w.clearFaults()

	// Without the list of closed pull requests, a revert could go unseen.
	w.fault(`"kind": "graphql_error", "field": "pullRequests", "count": 1, "type": "FORBIDDEN"`)
	p.ci().want("REVIEW ledger_stale")
	w.clearFaults()
	if w.run("sweep").wantExit(0); !p.merged() {
		t.Error("the sweep did not finish it")
	}
}

func TestRepositoriesAsTheyCome(t *testing.T) {
	t.Parallel()
	w := newWorldOn(t, "trunk", must(keys.Generate()), project(2, shadowPolicy))
	baseline, p := w.land(w.harmless()), w.open(w.harmless())
	w.land(w.harmless())
	w.land(w.harmless())
	w.clone = w.freshClone("--depth=1")
	if doc := p.ci().want("REVIEW shadow_mode_cap"); doc.BaselineSHA != baseline {
		t.Errorf("in a shallow clone the baseline is %s", doc.BaselineSHA)
	}
	p.wantStatus("failure", cappedStatus)

	orphan := w.openFromFork(breaking("r1"))
	w.api("author", "DELETE", "/repos/author/api", "", nil)
	w.api("maintainer", "PATCH", orphan.path(""), `{"state": "open"}`, nil)
	orphan.ci().want("BLOCK regression low_satisfaction")

	p = w.open(w.harmless())
	w.api("maintainer", "PATCH", "~", `{"name": "renamed"}`, nil)
	doc := p.ci("--comment").want("REVIEW shadow_mode_cap")
	w.repo = "acme/renamed"
	if p.wantStatus("failure", cappedStatus); !strings.Contains(*doc.ReportURL, "/acme/renamed/") || len(p.gateComments()) != 1 {
		t.Errorf("the report is at %s", *doc.ReportURL)
	}
}

func TestNearGitHubsCapTheLastStatusIsAFailure(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy))
	p := w.open(w.harmless())
	p.review("reviewer", "APPROVE")
	for range 989 {
		w.check(p.head, "sigil/api", "success")
	}
	p.ci().wantExit(1)
	p.wantStatus("failure", "sigil: REVIEW — this commit has had too many statuses; push a new one")
	w.wantNoWrites(func() { p.ci().wantExit(1) })
}
