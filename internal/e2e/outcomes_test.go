package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/keys"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// entries reads the ledger's day logs with git alone.
func (w *world) entries() (entries []ledger.Entry) {
	w.t.Helper()
	for line := range strings.Lines(w.git(w.desk, "grep", "-h", "", w.tip("sigil/ledger"), "--", "api/log")) {
		var e ledger.Entry
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			w.t.Fatal(err)
		}
		entries = append(entries, e)
	}
	return entries
}

// samples maps pull requests to how they count, with no time to settle.
func (w *world) samples() map[int]trust.Class {
	classes := map[int]trust.Class{}
	for _, s := range trust.Samples(w.entries(), trust.Policy{Window: 1, DecayDays: 7}) {
		classes[s.PR] = s.Class
	}
	return classes
}

func TestWhatPeopleDoBecomesSamples(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy))
	want := map[int]trust.Class{}
	// judged opens a clean pull request of two commits, and has it judged.
	judged := func(class trust.Class) (*pull, files) {
		first, second := w.harmless(), w.harmless()
		p := w.open(first)
		p.push(second)
		p.ci().want("REVIEW shadow_mode_cap")
		if class != "" {
			want[p.Number] = class
		}
		undo := files{}
		for path := range first.with(second) {
			undo[path] = deleted
		}
		return p, undo
	}
	saying := func(message string) { w.commitSaying("main", w.tip("main"), message, w.harmless()) }

	for _, method := range []string{"merge", "squash", "rebase"} {
		kept, _ := judged(trust.Good)
		kept.merge(method)

		// The reverts that go by their message change something else, so that only the message can find them.
		p, _ := judged(trust.Bad)
		commit := p.merge(method)
		if w.tip("main"); method == "rebase" {
			commit = w.git(w.desk, "rev-parse", commit+"^")
		}
		saying("Revert \"Change\"\n\nThis reverts commit " + commit + ".")

		p, undo := judged(trust.Bad)
		p.merge(method)
		w.land(w.harmless())
		w.commitSaying("main", w.tip("main"), "Tidy up", undo)
	}

	p, _ := judged(trust.Bad)
	p.merge("squash")
	var button struct {
		Data struct {
			RevertPullRequest struct{ RevertPullRequest struct{ Number int } }
		}
	}
	w.graphql("maintainer", `mutation { revertPullRequest(input: {pullRequestId: "`+p.NodeID+`"}) { revertPullRequest { number } } }`, &button)
	(&pull{world: w, Number: button.Data.RevertPullRequest.RevertPullRequest.Number}).merge("squash")

	p, _ = judged(trust.Good)
	p.merge("squash")
	saying(fmt.Sprintf("Reverts elsewhere/repo#%d", p.Number))

	p, _ = judged(trust.Disagreement)
	p.review("reviewer", "REQUEST_CHANGES")
	p.push(w.harmless())
	p.ci().want("REVIEW shadow_mode_cap")
	p.merge("squash")

	p, _ = judged("")
	w.api("author", "PATCH", p.path(""), `{"state": "closed"}`, nil)
	p, _ = judged("")
	p.push(w.harmless())
	p.merge("squash")
	unjudged := p.Number

	p = w.open(breaking("r1"))
	p.ci().wantExit(2)
	p.merge("squash")
	want[p.Number] = trust.Disagreement
	p = w.open(breaking("r2"))
	p.say("reviewer", "/sigil override "+p.ci().wantExit(2).docs()[0].EvalID+" intended retired")
	p.ci().wantExit(2)
	p.merge("squash")

	w.run("sweep").wantExit(0)
	if got := w.samples(); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the samples are\n%v, want\n%v", got, want)
	}
	if !slices.ContainsFunc(w.entries(), func(e ledger.Entry) bool { return e.PR == unjudged && e.Outcome != nil && e.Outcome.Bypassed }) {
		t.Errorf("#%d was merged past the gate, and that is not recorded", unjudged)
	}
	w.wantNoWrites(func() { w.run("sweep").wantExit(0) })
}

func TestTrustCannotBeFarmed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(1, autoPolicy))
	level := func() {
		t.Helper()
		if doc := w.open(w.harmless()).ci().want("REVIEW trust_insufficient"); doc.TrustLevel.String() != "LOW" || len(w.samples()) != 1 {
			t.Fatalf("trust is %s, from %v", doc.TrustLevel, w.samples())
		}
	}
	p := w.open(w.harmless())
	for range 6 {
		p.push(w.harmless())
		p.ci().wantExit(1)
	}
	p.merge("squash")
	p.ci().wantExit(3)
	level()

	for i := range 5 {
		docs, dry := w.open(files{fmt.Sprintf("docs/%d.md", i): "x"}), w.open(w.harmless())
		docs.ci().wantExit(1)
		dry.ci("--dry-run").wantExit(1)
		docs.merge("squash")
		dry.merge("squash")
	}
	w.run("backtest", "--last", "5").wantExit(0)
	level()

	// A stranger earns trust with a key of their own, on a ledger of their own, and pushes it on top.
	theirs := newWorldOn(t, "main", must(keys.Generate()), project(1, autoPolicy))
	theirs.seedTrust(theirs.identity)
	theirs.open(theirs.harmless()).ci().want("ALLOW")
	w.git(w.desk, "fetch", theirs.pushURL(), "sigil/ledger")
	tree := w.git(w.desk, "rev-parse", "FETCH_HEAD^{tree}")
	w.git(w.desk, "push", w.pushURL(), w.git(w.desk, "commit-tree", "-p", w.tip("sigil/ledger"), "-m", "More trust", tree)+":refs/heads/sigil/ledger")
	w.open(w.harmless()).ci().want("REVIEW decide_failed")
	w.run("ledger", "repair").wantExit(0)
	level()
}

// The thresholds are the defaults: a window of 10, a day to settle, a week to decay.
func TestTheLifeOfARepository(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	w := newWorld(t, project(1, "").with(files{configPath: "[deploy]\nbackend = \"external\"\n[policy.api]\nmode = \"auto\"\n[eval]\nruns_per_scenario = 1\n[ci]\nmerge_method = \"squash\""}))
	service := newTrap(t).url
	judge := func(p *pull, flags ...string) outcome {
		return w.run(append([]string{"ci", p.name(), "--format", "json", "--pr-endpoint", service, "--baseline-endpoint", service}, flags...)...)
	}
	merge := func(n int) {
		for range n {
			p := w.open(w.harmless())
			if doc := judge(p).docs()[0]; doc.DecideError != nil || doc.Counts.Passed != 1 {
				t.Fatalf("unexpected %+v", doc)
			}
			p.merge("squash")
		}
	}
	expect := func(level, verdict string) *pull {
		t.Helper()
		p := w.open(w.harmless())
		if doc := judge(p, "--auto-merge").want(verdict); doc.TrustLevel.String() != level || p.merged() != (verdict == "ALLOW") {
			t.Fatalf("want %s; trust is %s, and merged is %v", level, doc.TrustLevel, p.merged())
		}
		return p
	}
	const held = "REVIEW trust_insufficient"

	merge(10)
	expect("NONE", held)
	w.pass(day + time.Minute)
	expect("LOW", held)
	merge(39)
	w.pass(day + time.Minute)
	expect("LOW", held)
	merge(1)
	w.pass(day + time.Minute)
	landed := expect("MEDIUM", "ALLOW")

	w.inProcess("incident", "open", "--pr", fmt.Sprint(landed.Number), "--reason", "refunds were doubled").wantExit(0, "trust was MEDIUM, and is LOW")
	expect("LOW", held)
	merge(9)
	w.pass(day + time.Minute)
	expect("LOW", held)
	merge(1)
	w.pass(day + time.Minute)
	expect("MEDIUM", "ALLOW")

	w.pass(8 * day)
	expect("LOW", held)
	w.pass(7 * day)
	expect("NONE", held)
	merge(1)
	w.pass(day + time.Minute)
	expect("MEDIUM", "ALLOW")
	w.inProcess("ledger", "verify").wantExit(0)
}

func TestADismissedIncidentCostsNothing(t *testing.T) {
	t.Parallel()
	w := trustedWorld(t, "")
	p := w.open(w.harmless())
	p.ci().want("ALLOW")
	w.run("incident", "open", "--pr", "99", "--reason", "x").wantExit(3, "knows nothing of #99")
	var opened struct {
		ID string `json:"incident_id"`
	}
	if err := json.Unmarshal([]byte(w.run("incident", "open", "--pr", fmt.Sprint(seededPull), "--reason", "an outage", "--format", "json").wantExit(0).stdout), &opened); err != nil {
		t.Fatal(err)
	}
	w.run("sweep").wantExit(0)
	p.wantStatus("failure", "sigil: REVIEW — trust insufficient")
	w.run("incident", "dismiss", opened.ID, "--reason", "it was the network").wantExit(0, "is MEDIUM")
	w.run("sweep").wantExit(0)
	p.wantStatus("success", "sigil: ALLOW — clean (2/2 passed)")
}
