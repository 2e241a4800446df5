package worker

import (
	"fmt"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func statusOf(state ghclient.StatusState, verdict decide.Verdict, description string) gate.Shown {
	return gate.Shown{Status: ghclient.Status{Context: "sigil/api", State: state, Description: description}, Verdict: verdict}
}

func TestTheCheckRunFollowsTheStatus(t *testing.T) {
	t.Parallel()
	f := newFixture(t, world.Files{"README.md": ""})
	p := f.world.Open(f.world.Harmless())
	running := f.task(f.job(reconcile.JudgePull, p.Number))
	// The texts are at odds with the verdicts, which alone decide the conclusion.
	pending := statusOf(ghclient.StatusPending, decide.Undecided, "sigil: evaluating")
	review := statusOf(ghclient.StatusFailure, decide.Review, "sigil: BLOCK")
	block := statusOf(ghclient.StatusFailure, decide.Block, "sigil: REVIEW")
	approved := statusOf(ghclient.StatusSuccess, decide.Block, "sigil: approved")

	// Each row is a job on what the rows before it left.
	for _, c := range []struct {
		name    string
		status  gate.Shown
		wrote   bool
		attempt int
		rerun   bool

		want       string
		wantNewRun bool
	}{
		{name: "a status that was there already", status: review, want: `"" ""`},
		{name: "an eval starts", status: pending, wrote: true, want: `"" "evaluating"`, wantNewRun: true},
		{name: "it asks for a review", status: review, wrote: true, want: `"action_required" "BLOCK"`},
		{name: "a retry makes up for a lost write", status: block, attempt: 2, want: `"failure" "REVIEW"`},
		{name: "a person approves", status: approved, wrote: true, want: `"success" "approved"`},
		{name: "a person re-runs it", status: approved, wrote: true, rerun: true, want: `"success" "approved"`, wantNewRun: true},
		{name: "another eval starts", status: pending, wrote: true, want: `"" "evaluating"`, wantNewRun: true},
	} {
		before := p.CheckRun()
		running.attempt, running.job.Rerun = c.attempt, c.rerun
		checks := &checkRuns{task: running}
		checks.shown(t.Context(), p.Head, c.status, c.wrote)
		// Showing it again does not hide that it was written.
		checks.shown(t.Context(), p.Head, c.status, false)
		f.check(checks.conclude(t.Context(), nil))
		run := p.CheckRun()
		if got := fmt.Sprintf("%q %q", run.Conclusion, run.Output.Title); got != c.want || (run.ID != before.ID) != c.wantNewRun {
			t.Errorf("%s: the check run went from %+v to %+v", c.name, before, run)
		}
	}

	t.Log("before a merge every status gets its check run, and one that is right is left alone")
	checks := &checkRuns{task: running}
	checks.shown(t.Context(), p.Head, approved, false)
	checks.concludeAll(t.Context(), nil)
	if run := p.CheckRun(); run.Conclusion != "success" {
		t.Errorf("the check run is %+v", run)
	}
	checks.shown(t.Context(), p.Head, approved, true)
	f.world.WantNoWrites(func() { f.check(checks.conclude(t.Context(), nil)) })
}
