package gate

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestABaseThatMovesJustBeforeTheMergeIsJudgedFirst(t *testing.T) {
	t.Parallel()
	p := mergingProject(t)
	pull := p.Open(p.Harmless())
	p.Once(func(path, _ string) bool { return strings.HasSuffix(path, "/check-runs") }, func() {
		p.Land(world.Files{"clash": ""})
		p.broken.Store(true)
	})
	p.judge(pull, "BLOCK regression low_satisfaction")
	if pull.Merged() {
		t.Error("a merge result that nobody judged was merged")
	}
	pull.WantStatus("failure", blockedStatus)
}

func TestAMergeThatWaitsIsFinishedWithoutANewVerdict(t *testing.T) {
	t.Parallel()
	p := mergingProject(t)
	pull := p.Open(p.Harmless())
	wantMerge := func(got report.Merge, action report.MergeAction, reason string) {
		t.Helper()
		if got.Action != action || !strings.Contains(got.Reason, reason) || pull.Merged() != (action == report.MergeMerged) {
			t.Fatalf("got %+v, and merged is %t; want %s, %q", got, pull.Merged(), action, reason)
		}
		if comments := pull.GateComments(); len(comments) != 1 || report.ReadComment(comments[0].Body).Merge != got {
			t.Fatalf("want one comment that says %+v, got %+v", got, comments)
		}
	}
	p.Check(pull.Head, "lint", "pending")
	wantMerge(p.judge(pull, "ALLOW").Merge, report.MergeWaiting, "lint (running)")
	pull.WantStatus("success", allowedStatus)
	p.WantNoWrites(func() { p.refresh(pull, 0) })

	p.Check(pull.Head, "lint", "success")
	pull.Label("do not merge")
	wantMerge(p.refresh(pull, 0).Merge, report.MergeWaiting, "the label")

	pull.Unlabel("do not merge")
	wantMerge(p.refresh(pull, 0).Merge, report.MergeMerged, "merged as")
}

func TestAGroupIsGreenOnlyWhileItsMembersAre(t *testing.T) {
	t.Parallel()
	p := mergingProject(t)
	p.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("sigil/api", "build"))
	pull := p.Open(p.Harmless())
	p.Check(pull.Head, "build", "success")
	if got := p.judge(pull, "ALLOW").Merge; got.Action != report.MergeEnqueued {
		t.Fatalf("got %+v, want it queued", got)
	}
	_, groups := p.Queue()
	wantGroup := func(green bool, state, description string) {
		t.Helper()
		verdicts, err := p.gate(Options{}).Group(t.Context(), "main", groups[0])
		if err != nil || len(verdicts) != 1 || verdicts[0].Green() != green {
			t.Fatalf("got %+v and the error %v, want green to be %t", verdicts, err, green)
		}
		if got := p.Status(groups[0], "sigil/api"); got.State != state || got.Description != description || got.TargetURL == "" {
			t.Errorf("the group's status is %+v, want %s %q with a link", got, state, description)
		}
	}
	wantGroup(true, "success", allowedStatus)

	// This comes after the first look at the members, so only the second can see it.
	p.Once(func(_, body string) bool { return strings.Contains(body, "sigil: evaluating") }, func() {
		pull.Review("reviewer", "REQUEST_CHANGES")
	})
	p.Land(world.Files{"scenarios/api/r1.lua": world.Checks("r1", "P1")})
	_, groups = p.Queue()
	wantGroup(false, "failure", "sigil: REVIEW — #1 is held: reviewer has asked for changes")
}
