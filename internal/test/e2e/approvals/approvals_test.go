package approvals

import (
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const approved = "sigil: REVIEW — approved by @second"

func shadowWorld(t *testing.T) *world.World {
	t.Parallel()
	return world.NewWorld(t, world.Project(2, world.ShadowPolicy))
}

// wantBarred checks that the reviewer can hold the change back, and that only another person can let it through.
func wantBarred(p *world.Pull) {
	p.T.Helper()
	p.Review("reviewer", "APPROVE")
	id := p.CI().Want("REVIEW shadow_mode_cap").EvalID
	p.WantStatus("failure", "sigil: REVIEW — @reviewer pushed or asked for this change, so another person must approve it")
	p.Say("reviewer", "/sigil override "+id+" allow it is mine")
	p.Review("second", "APPROVE")
	p.Run("sweep").WantExit(0)
	p.WantStatus("success", approved)
	if replies := p.GateComments(); len(replies) != 1 || !strings.Contains(replies[0].Body, "cannot let it through") {
		p.T.Errorf("the replies are %+v", replies)
	}
	p.Say("reviewer", "/sigil override "+id+" block I was wrong")
	p.Run("sweep").WantExit(0)
	p.WantStatus("failure", "sigil: BLOCK — overridden by @reviewer")
}

func TestWhoeverPushedTheHeadCannotApproveIt(t *testing.T) {
	need.Slow(t)
	w := shadowWorld(t)
	p := w.Open(w.Harmless())
	p.PushAs("reviewer", p.Head, w.Harmless())
	wantBarred(p)
}

func TestWhoeverPushedAnEarlierCommitCannotApproveUntilItIsGone(t *testing.T) {
	need.Slow(t)
	w := shadowWorld(t)
	p := w.Open(w.Harmless())
	p.PushAs("reviewer", p.Head, w.Harmless())
	p.PushAs("author", p.Head, w.Harmless())
	wantBarred(p)
	p.PushAs("author", w.Tip("main"), w.Harmless())
	p.CI().WantExit(1)
	w.Pass(2 * time.Second)
	p.Review("reviewer", "APPROVE")
	p.CI().WantExit(1)
	p.WantStatus("success", "sigil: REVIEW — approved by @reviewer")
}

func TestWhoeverAskedAnAgentCannotApproveItsWork(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	t.Run("a co-author", func(t *testing.T) {
		w := shadowWorld(t)
		p := w.OpenAs("agent[bot]", "Add refunds\n\nCo-authored-by: Reviewer <reviewer@example.com>", w.Harmless())
		p.Push(w.Harmless())
		wantBarred(p)
	})
	t.Run("an agent's push to a person's pull request", func(t *testing.T) {
		w := shadowWorld(t)
		p := w.Open(w.Harmless())
		p.Head = w.CommitSaying("draft", p.Head, "As asked\n\nCo-authored-by: Reviewer <reviewer@example.com>", w.Harmless())
		p.PushHeadAs("agent[bot]")
		wantBarred(p)
	})
	t.Run("Copilot's assignee", func(t *testing.T) {
		w := shadowWorld(t)
		p := w.OpenAs("copilot-swe-agent[bot]", "", w.Harmless())
		w.API("maintainer", "POST", p.Issue("/assignees"), `{"assignees": ["reviewer"]}`, nil)
		wantBarred(p)
	})
	t.Run("another bot's assignee is its reviewer", func(t *testing.T) {
		w := shadowWorld(t)
		p := w.OpenAs("updater[bot]", "", w.Harmless())
		w.API("maintainer", "POST", p.Issue("/assignees"), `{"assignees": ["second"]}`, nil)
		p.Review("second", "APPROVE")
		p.CI().WantExit(1)
		p.WantStatus("success", approved)
	})
}

func TestAForcePushCarriesNoApproval(t *testing.T) {
	need.Slow(t)
	w := shadowWorld(t)
	p := w.Open(w.Harmless())
	p.Review("second", "APPROVE")
	p.PushAs("author", w.Tip("main"), w.Harmless())
	p.CI().WantExit(1)
	p.WantStatus("failure", world.CappedStatus)
	w.Pass(2 * time.Second)
	p.Review("second", "APPROVE")
	p.CI().WantExit(1)
	p.WantStatus("success", approved)
}

func TestAnApprovedRegressionDoesNotExpire(t *testing.T) {
	need.Slow(t)
	w := shadowWorld(t)
	p := w.Open(world.Breaking("r2").With(world.Files{"scenarios/api/r2.lua": strings.Replace(world.Checks("r2", "P1"), "200", "500", 1)}))
	p.Review("second", "APPROVE")
	p.CI().Want("REVIEW regression low_satisfaction governance_files_changed")
	w.Pass(25 * time.Hour)
	w.Run("sweep").WantExit(0)
	p.WantStatus("success", approved)
}

func TestWhereInACommentACommandCounts(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	t.Run("allow in a code block", func(t *testing.T) {
		w := shadowWorld(t)
		p := w.Open(w.Harmless())
		allow := "/sigil override " + p.CI().WantExit(1).Docs()[0].EvalID + " allow like this"
		p.Say("second", "    "+allow)
		p.Say("second", "```\n"+allow+"\n```")
		w.Run("sweep").WantExit(0)
		p.WantStatus("failure", world.CappedStatus)
		p.Say("second", allow)
		w.Run("sweep").WantExit(0)
		p.WantStatus("success", approved)
	})
	t.Run("block on a later line", func(t *testing.T) {
		t.Parallel()
		w := world.TrustedWorld(t, world.MergingTables)
		p, control := w.Open(w.Harmless()), w.Open(w.Harmless())
		p.Say("second", "This drops a column.\r\n\r\n/sigil override "+p.CI("--auto-merge=false").
			Want("ALLOW").EvalID+" block it loses data")
		control.Say("second", "> /sigil override "+control.CI("--auto-merge=false").Want("ALLOW").EvalID+" block\n\nNo need.")
		p.WantSweepMerges(false)
		p.WantStatus("failure", "sigil: BLOCK — overridden by @second")
		if !control.Merged() {
			t.Error("a quoted command held a merge back")
		}
	})
}

func TestAnApprovalCoversOnlyTheFindingsThatHadBeenReported(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const approved = "sigil: REVIEW — approved by @reviewer"
	const early = "sigil: REVIEW — @reviewer approved before these findings were reported, so it needs a new approval"
	lenient := "max_regression_rate = 1\nmin_satisfaction = 0.5\n"
	w := world.NewWorld(t, world.Project(4, world.ShadowPolicy+lenient).With(world.Files{"routes/r5.json": "{}"}))
	p := w.Open(world.Breaking("r2", "r5"))
	p.Review("reviewer", "APPROVE")
	w.Pass(time.Minute)
	if found := p.CI().Want("REVIEW regression").Checks[0].Findings; len(found) != 1 || found[0].Subject != "r2" {
		t.Errorf("the scenarios found %+v", found)
	}
	p.WantStatus("failure", early)
	p.Review("reviewer", "APPROVE")
	w.Pass(time.Minute)

	// A new eval with the same finding stays approved, and one with a further finding does not.
	w.Land(world.Files{"scenarios/api/again.lua": world.Checks("r1", "P1")})
	p.CI().Want("REVIEW regression")
	p.WantStatus("success", approved)
	w.Land(world.Files{"scenarios/api/r5.lua": world.Checks("r5", "P1")})
	p.CI().Want("REVIEW regression")
	p.WantStatus("failure", early)
}
