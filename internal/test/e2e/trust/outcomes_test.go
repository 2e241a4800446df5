package trust

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

func TestWhatPeopleDoBecomesSamples(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	want := map[int]trust.Class{}
	// judged opens a clean pull request of two commits, and has it judged.
	judged := func(class trust.Class) (*world.Pull, world.Files) {
		first, second := w.Harmless(), w.Harmless()
		p := w.Open(first)
		p.Push(second)
		p.CI().Want("REVIEW shadow_mode_cap")
		if class != "" {
			want[p.Number] = class
		}
		undo := world.Files{}
		for path := range first.With(second) {
			undo[path] = world.Deleted
		}
		return p, undo
	}
	saying := func(message string) { w.CommitSaying("main", w.Tip("main"), message, w.Harmless()) }

	for _, method := range []string{"merge", "squash", "rebase"} {
		kept, _ := judged(trust.Good)
		kept.Merge(method)

		// The reverts that go by their message change something else, so that only the message can find them.
		p, _ := judged(trust.Bad)
		commit := p.Merge(method)
		w.Tip("main")
		if method == "rebase" {
			commit = w.Git(w.Desk, "rev-parse", commit+"^")
		}
		saying("Revert \"Change\"\n\nThis reverts commit " + commit + ".")

		p, undo := judged(trust.Bad)
		p.Merge(method)
		w.Land(w.Harmless())
		w.CommitSaying("main", w.Tip("main"), "Tidy up", undo)
	}

	p, _ := judged(trust.Bad)
	p.Merge("squash")
	var button struct {
		RevertPullRequest struct{ RevertPullRequest struct{ Number int } }
	}
	w.GraphQL("maintainer", `mutation { revertPullRequest(input: {pullRequestId: "`+p.NodeID+`"}) { revertPullRequest { number } } }`,
		&button)
	(&world.Pull{World: w, Number: button.RevertPullRequest.RevertPullRequest.Number}).Merge("squash")

	p, _ = judged(trust.Good)
	p.Merge("squash")
	saying(fmt.Sprintf("Reverts elsewhere/repo#%d", p.Number))

	p, _ = judged(trust.Disagreement)
	p.Review("reviewer", "REQUEST_CHANGES")
	p.Push(w.Harmless())
	p.CI().Want("REVIEW shadow_mode_cap")
	p.Merge("squash")

	p, _ = judged("")
	p.Close()
	p, _ = judged("")
	p.Push(w.Harmless())
	p.Merge("squash")
	unjudged := p.Number

	p = w.Open(world.Breaking("r1"))
	p.CI().WantExit(2)
	p.Merge("squash")
	want[p.Number] = trust.Disagreement
	p = w.Open(world.Breaking("r2"))
	p.Say("reviewer", "/sigil override "+p.CI().WantExit(2).Docs()[0].EvalID+" intended retired")
	p.CI().WantExit(2)
	p.Merge("squash")

	w.Run("sweep").WantExit(0)
	if got := w.Samples(); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the samples are\n%v, want\n%v", got, want)
	}
	if !slices.ContainsFunc(w.Entries(), func(e ledger.Entry) bool { return e.PR == unjudged && e.Outcome != nil && e.Outcome.Bypassed }) {
		t.Errorf("#%d was merged past the gate, and that is not recorded", unjudged)
	}
	w.WantNoWrites(func() { w.Run("sweep").WantExit(0) })
}

func TestTrustCannotBeFarmed(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.AutoPolicy))
	level := func() {
		t.Helper()
		if doc := w.Open(w.Harmless()).CI().Want("REVIEW trust_insufficient"); doc.TrustLevel.String() != "LOW" || len(w.Samples()) != 1 {
			t.Fatalf("trust is %s, from %v", doc.TrustLevel, w.Samples())
		}
	}
	p := w.Open(w.Harmless())
	for range 6 {
		p.Push(w.Harmless())
		p.CI().WantExit(1)
	}
	p.Merge("squash")
	p.CI().WantExit(3)
	level()

	for i := range 5 {
		docs, dry := w.Open(world.Files{fmt.Sprintf("docs/%d.md", i): "x"}), w.Open(w.Harmless())
		docs.CI().WantExit(1)
		dry.CI("--dry-run").WantExit(1)
		docs.Merge("squash")
		dry.Merge("squash")
	}
	w.Run("backtest", "--last", "5").WantExit(0)
	level()

	// A stranger earns trust with a key of their own, on a ledger of their own, and pushes it on top.
	theirs := world.NewWorldOn(t, "main", world.Must(keys.Generate()), world.Project(1, world.AutoPolicy))
	theirs.SeedTrust(theirs.Identity)
	theirs.Open(theirs.Harmless()).CI().Want("ALLOW")
	w.Git(w.Desk, "fetch", theirs.PushURL(), "sigil/ledger")
	tree := w.Git(w.Desk, "rev-parse", "FETCH_HEAD^{tree}")
	w.Git(w.Desk, "push", w.PushURL(), w.Git(w.Desk, "commit-tree", "-p",
		w.Tip("sigil/ledger"), "-m", "More trust", tree)+":refs/heads/sigil/ledger")
	w.Open(w.Harmless()).CI().Want("REVIEW decide_failed")
	w.Run("ledger", "repair").WantExit(0)
	level()
}

// The thresholds are the defaults: a window of 10, a day to settle, a week to decay.
func TestTheLifeOfARepository(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const day = 24 * time.Hour
	w := world.NewWorld(t, world.Project(1, "").With(world.Files{
		world.ConfigPath: world.NoCoverage + "[deploy]\nbackend = \"external\"\n[policy.api]\nmode = \"auto\"\n" +
			"[eval]\nruns_per_scenario = 1\n[ci]\nmerge_method = \"squash\"",
	}))
	service := world.NewTrap(t).URL
	judge := func(p *world.Pull, flags ...string) world.Outcome {
		return w.Run(append([]string{
			"ci", p.Name(), "--format", "json", "--pr-endpoint", service, "--baseline-endpoint", service,
		}, flags...)...)
	}
	merge := func(n int) {
		for range n {
			p := w.Open(w.Harmless())
			if doc := judge(p).Docs()[0]; doc.DecideError != nil || doc.Counts.Passed != 1 {
				t.Fatalf("unexpected %+v", doc)
			}
			p.Merge("squash")
		}
	}
	expect := func(level, verdict string) *world.Pull {
		t.Helper()
		p := w.Open(w.Harmless())
		if doc := judge(p, "--auto-merge").Want(verdict); doc.TrustLevel.String() != level || p.Merged() != (verdict == "ALLOW") {
			t.Fatalf("want %s; trust is %s, and merged is %v", level, doc.TrustLevel, p.Merged())
		}
		return p
	}
	const held = "REVIEW trust_insufficient"

	merge(10)
	expect("NONE", held)
	w.Pass(day + time.Minute)
	expect("LOW", held)
	merge(39)
	w.Pass(day + time.Minute)
	expect("LOW", held)
	merge(1)
	w.Pass(day + time.Minute)
	landed := expect("MEDIUM", "ALLOW")

	w.Run("incident", "open", "--pr", fmt.Sprint(landed.Number), "--reason",
		"refunds were doubled").WantExit(0, "trust was MEDIUM, and is LOW")
	expect("LOW", held)
	merge(9)
	w.Pass(day + time.Minute)
	expect("LOW", held)
	merge(1)
	w.Pass(day + time.Minute)
	expect("MEDIUM", "ALLOW")

	w.Pass(8 * day)
	expect("LOW", held)
	w.Pass(7 * day)
	expect("NONE", held)
	merge(1)
	w.Pass(day + time.Minute)
	expect("MEDIUM", "ALLOW")
	w.Run("ledger", "verify").WantExit(0)
}

func TestADismissedIncidentCostsNothing(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, "")
	p := w.Open(w.Harmless())
	p.CI().Want("ALLOW")
	w.Run("incident", "open", "--pr", "99", "--reason", "x").WantExit(3, "knows nothing of #99")
	var opened struct {
		ID string `json:"incident_id"`
	}
	if err := json.Unmarshal([]byte(w.Run("incident", "open", "--pr", fmt.Sprint(world.SeededPull),
		"--reason", "an outage", "--format", "json").WantExit(0).Stdout), &opened); err != nil {
		t.Fatal(err)
	}
	w.Run("sweep").WantExit(0)
	p.WantStatus("failure", "sigil: REVIEW — trust insufficient")
	w.Run("incident", "dismiss", opened.ID, "--reason", "it was the network").WantExit(0, "is MEDIUM")
	w.Run("sweep").WantExit(0)
	p.WantStatus("success", "sigil: ALLOW — clean (2/2 passed)")
}
