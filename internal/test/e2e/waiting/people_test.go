package waiting

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// hold is something that people or their tools can put in a merge's way, and take away again.
type hold struct {
	set, lift func(*world.Pull)
	says      string
}

// wantEachToHold checks, in a world for each, that the merge waits until the hold is lifted.
func wantEachToHold(t *testing.T, holds map[string]hold) {
	for name, h := range holds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := world.TrustedWorld(t, world.MergingTables)
			p := w.Open(w.Harmless())
			h.set(p)
			p.WantHeld(h.says)
			h.lift(p)
			p.WantSweepMerges(true)
		})
	}
}

func retitle(title string) func(*world.Pull) {
	return func(p *world.Pull) { p.API("author", "PATCH", p.Path(""), fmt.Sprintf(`{"title": %q}`, title), nil) }
}

func request(method, who string) func(*world.Pull) {
	return func(p *world.Pull) { p.API("author", method, p.Path("/requested_reviewers"), who, nil) }
}

func review(login, event string) func(*world.Pull) {
	return func(p *world.Pull) { p.Review(login, event) }
}

func openThread(p *world.Pull) {
	var files []struct{ Filename string }
	p.API("reviewer", "GET", p.Path("/files"), "", &files)
	p.OpenThread("reviewer", files[0].Filename)
}

func resolveThread(p *world.Pull) { p.ResolveThread("author") }

func TestWhatPeopleHoldBack(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const team = `{"team_reviewers": ["core"]}`
	wantEachToHold(t, map[string]hold{
		"WIP":          {retitle("[WIP] Refunds"), retitle("Wipe old refunds"), "title"},
		"do not merge": {retitle("Refunds (do not merge)"), retitle("Refunds"), "title"},
		"a label": {
			func(p *world.Pull) { p.Label("do-not-merge") }, func(p *world.Pull) { p.Unlabel("do-not-merge") }, `"do-not-merge"`,
		},
		"a bot":      {review("critic[bot]", "REQUEST_CHANGES"), review("critic[bot]", "APPROVE"), "critic[bot] has asked for changes"},
		"a reviewer": {request("POST", `{"reviewers": ["ann"]}`), review("ann", "COMMENT"), "requested from ann"},
		"a team":     {request("POST", team), request("DELETE", team), "requested from core"},
		"a thread":   {openThread, resolveThread, "1 review thread"},
	})
}

func TestAHoldTakesBackWhatTheGateQueued(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables)
	w.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("sigil/api"))
	p := w.Open(w.Harmless())
	p.WantMerge(report.MergeEnqueued, "")
	p.Label("hold")
	_, groups := w.Queue()
	w.JudgeGroup(groups[0])
	if p.Merged() || !strings.Contains(w.Status(groups[0], "sigil/api").Description, `"hold"`) {
		t.Fatalf("its group is %+v", w.Status(groups[0], "sigil/api"))
	}
	p.Unlabel("hold")
	p.WantMerge(report.MergeEnqueued, "")
	w.Check(p.Head, "lint", "failure")
	p.WantHeld("lint (failed)")
	w.WantQueue()

	// A person who queues it has seen all that.
	p.Enqueue()
	p.WantSweepMerges(true)
}

func TestWhoseChangesMergeUnread(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables)
	w.SetRole("author", "pull")
	p := w.OpenFromFork(w.Harmless())
	if doc := p.CI().Want("REVIEW author_not_trusted"); !strings.Contains(doc.Merge.Reason, "author_not_trusted") {
		t.Errorf("the merge is %+v", doc.Merge)
	}
	p.WantStatus("failure", "sigil: REVIEW — clean (2/2 passed); author not trusted")
	w.WantNoWrites(func() { p.WantSweepMerges(false) })
	w.SetRole("author", "push")
	p.WantSweepMerges(true)
	w.OpenAs("agent[bot]", "", w.Harmless()).WantMerge(report.MergeMerged, "")

	// Access that is lost while an ALLOW waits takes the ALLOW with it.
	p = w.Open(w.Harmless())
	p.CI("--auto-merge=false").Want("ALLOW")
	w.SetRole("author", "pull")
	p.WantSweepMerges(false)
	p.WantStatus("failure", "sigil: REVIEW — author not trusted")

	w.Land(world.Files{
		world.ConfigPath: world.DeployConfig("") + world.AutoPolicy + "auto_authors = [\"Author\", \"agent\"]\n" + world.MergingTables,
	})
	p.WantSweepMerges(true)
	for _, unlisted := range []string{"reviewer", "agent[bot]"} {
		w.OpenAs(unlisted, "", w.Harmless()).CI().Want("REVIEW author_not_trusted")
	}
}

func TestABlockThatArrivesDuringTheEval(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables)
	p := w.Open(w.Harmless())
	id := p.CI("--auto-merge=false").Want("ALLOW").EvalID
	w.Land(w.Harmless())
	w.Once(isPending, func() { p.Say("reviewer", "/sigil override "+id+" block wait") })
	p.WantHeld("overridden by @reviewer")
	p.WantStatus("failure", "sigil: BLOCK — overridden by @reviewer")
}

func isPending(_, body string) bool { return strings.Contains(body, `"state":"pending"`) }
