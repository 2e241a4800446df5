package reconcile

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const commenting = world.ShadowPolicy + "[ci]\ncomment = true\n"

// swept is what a sweep came to, with the calls that it made.
type swept struct {
	Done
	err   error
	calls []world.Call
}

func sweepOf(w *world.World) (s swept) {
	calls := w.APICalls(func() { s.Done, s.err = Sweep(w.T.Context(), newGate(w)) })
	s.calls = slices.DeleteFunc(calls, func(c world.Call) bool { return c.Actor != world.ActionsBot })
	return s
}

// judged lists the heads that got a verdict, in order.
func (s swept) judged() (heads []string) {
	for _, v := range s.Verdicts {
		heads = append(heads, v.Result.Provenance.Head)
	}
	return heads
}

func (s swept) want(t *testing.T, calls int, heads ...string) {
	t.Helper()
	if s.err != nil || len(s.calls) != calls || !slices.Equal(s.judged(), heads) {
		t.Errorf("got verdicts on %v and the error %v, want %v after %d calls; it made %+v", s.judged(), s.err, heads, calls, s.calls)
	}
}

func TestASweepPaysOnlyForWhatItWrites(t *testing.T) {
	t.Parallel()
	w := newWorld(t, commenting)
	first, second, third := w.Open(w.Harmless()), w.Open(w.Harmless()), w.Open(w.Harmless())
	const survey, outcomes, writes, confirmation = 1, 1, 3, 1
	sweepOf(w).want(t, survey+outcomes+3*writes+confirmation, first.Head, second.Head, third.Head)

	second.Review("reviewer", "REQUEST_CHANGES")
	third.Say("reviewer", "Why?")
	sweepOf(w).want(t, survey)
	wantParts(w, Work{Kind: SweepAll})

	t.Log("each thing that a lost event would have set off is still found")
	first.Review("reviewer", "APPROVE")
	w.Check(second.Head, "sigil/api", "success")
	third.Say("reviewer", "/sigil nonsense")
	wantParts(w, Work{Kind: SweepAll}, Work{Kind: RefreshPull, Pull: 1}, Work{Kind: RefreshPull, Pull: 2}, Work{Kind: RefreshPull, Pull: 3})
	if s := sweepOf(w); s.err != nil || len(third.GateComments()) != 2 {
		t.Errorf("got the error %v, and the comments %+v", s.err, third.GateComments())
	}
	first.WantStatus("success", "sigil: REVIEW — approved by @reviewer")
	second.WantStatus("failure", "sigil: REVIEW — clean (1/1 passed); capped by shadow mode (ceiling: review)")

	t.Log("and so is an approver who can no longer write")
	w.SetRole("reviewer", "pull")
	sweepOf(w)
	first.WantStatus("failure", "sigil: REVIEW — clean (1/1 passed); capped by shadow mode (ceiling: review)")
}

func TestAMergeThatIsHeldCostsASweepNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, world.AutoPolicy+world.MergingTables+"comment = true\n")
	w.SeedTrust(w.Identity)
	pull := w.OpenAs("agent[bot]", "A change", w.Harmless())
	pull.Label("hold")
	sweepOf(w)
	idle := sweepOf(w)
	idle.want(t, 1)
	if len(idle.Merges) != 1 || !strings.Contains(idle.Merges[0].Reason, `the label "hold"`) {
		t.Errorf("it lists the merges %+v", idle.Merges)
	}

	pull.Unlabel("hold")
	w.Check(pull.Head, "build", "failure")
	sweepOf(w)
	if !strings.Contains(pull.GateComments()[0].Body, "build (failed)") {
		t.Errorf("the comment still says %s", pull.GateComments()[0].Body)
	}
	wantParts(w, Work{Kind: SweepAll})
	w.Check(pull.Head, "build", "success")
	if s := sweepOf(w); !pull.Merged() {
		t.Errorf("it was not merged: %+v", s)
	}
}

func TestAFailureThatAnotherRunRecordedFirstGetsOneComment(t *testing.T) {
	t.Parallel()
	w := newWorld(t, commenting)
	w.Land(world.Files{"scenarios/api/r1.lua": world.ScenarioOf(`expect(sigil.get("/side").headers["x-side"] == "baseline")`)})
	pull := w.Open(w.Harmless())
	w.Once(isPending, func() {
		if _, err := Do(t.Context(), newGate(w), Work{Kind: JudgePull, Pull: pull.Number}); err != nil {
			t.Error(err)
		}
	})
	if s := sweepOf(w); s.err != nil || len(pull.GateComments()) != 1 || !strings.Contains(pull.GateComments()[0].Body, "BLOCK") {
		t.Errorf("got the error %v and the comments %+v", s.err, pull.GateComments())
	}
}

func isPending(_, body string) bool { return strings.Contains(body, "sigil: evaluating") }

func TestWhatHappensAfterABatchWasReadIsNotLost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, commenting)
	approved, taken, withdrawn := w.Open(w.Harmless()), w.Open(w.Harmless()), w.Open(w.Harmless())
	review := withdrawn.Review("reviewer", "APPROVE")
	w.Once(isPending, func() {
		approved.Review("reviewer", "APPROVE")
		withdrawn.Dismiss(review)
		if _, err := Do(t.Context(), newGate(w), Work{Kind: JudgePull, Pull: taken.Number}); err != nil {
			t.Error(err)
		}
	})
	if s := sweepOf(w); s.err != nil || !slices.Equal(s.judged(), []string{approved.Head, withdrawn.Head}) {
		t.Errorf("got verdicts on %v and the error %v", s.judged(), s.err)
	}
	approved.WantStatus("success", "sigil: REVIEW — approved by @reviewer")
	if comments := taken.GateComments(); len(comments) != 1 {
		t.Errorf("the one that another run judged has %d comments", len(comments))
	}
	if all := w.Statuses(withdrawn.Head); slices.ContainsFunc(all, func(s world.Status) bool { return s.State == "success" }) {
		t.Errorf("an approval that had been dismissed gave a green: %+v", all)
	}
}

func TestASweepStopsAtTheQuotaAndTheNextOneTakesThoseThatWaited(t *testing.T) {
	t.Parallel()
	w := newWorld(t, commenting)
	var pulls []*world.Pull
	for range 4 {
		pulls = append(pulls, w.Open(w.Harmless()))
	}
	w.SetQuota(leftForPull + 5) // enough for two verdicts of three writes
	hour := func(left string, want ...*world.Pull) {
		t.Helper()
		s := sweepOf(w)
		if heads := []string{want[0].Head, want[1].Head}; !slices.Equal(s.judged(), heads) {
			t.Errorf("got verdicts on %v, want %v", s.judged(), heads)
		}
		if left == "" && s.err != nil || left != "" && (!strings.Contains(fmt.Sprint(s.err), left) || hint.Of(s.err) == "") {
			t.Errorf("got the error %v, want %q", s.err, left)
		}
		if slices.ContainsFunc(s.calls, func(c world.Call) bool { return c.Status == http.StatusForbidden }) {
			t.Errorf("it called past the quota: %+v", s.calls)
		}
		w.WantNoWrites(func() { _, _ = Sweep(t.Context(), newGate(w)) }) // a new process in the same hour starts nothing
		w.Pass(time.Hour)
	}
	w.Pass(time.Minute)
	hour("stopped with 2 pull requests left", pulls[0], pulls[1])
	if all := w.Statuses(pulls[2].Head); len(all) > 0 {
		t.Errorf("one that had no turn got %+v", all)
	}
	pulls[0].Push(w.Harmless())
	pulls[1].Push(w.Harmless())
	hour("stopped with 2 pull requests left", pulls[2], pulls[3])
	hour("", pulls[0], pulls[1])
}

func TestTheLastOfTheQuotaGoesToTheMergeQueue(t *testing.T) {
	t.Parallel()
	w := newWorld(t, world.ShadowPolicy)
	w.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("sigil/api"))
	older, queued := w.Open(w.Harmless()), w.Open(w.Harmless())
	queued.Review("reviewer", "APPROVE")
	if _, err := Do(t.Context(), newGate(w), Work{Kind: JudgePull, Pull: queued.Number}); err != nil {
		t.Fatal(err)
	}
	queued.Enqueue()
	_, groups := w.Queue()
	w.SetQuota(9)
	if _, err := Do(t.Context(), newGate(w), Work{Kind: JudgeGroup, Base: "main", Commit: groups[0]}); len(w.Statuses(groups[0])) > 0 ||
		!errors.Is(err, ghclient.ErrRateLimited) {
		t.Errorf("with too few calls to finish, got the error %v and the statuses %+v", err, w.Statuses(groups[0]))
	}
	w.SetQuota(leftForPull)
	if s := sweepOf(w); !queued.Merged() || len(w.Statuses(older.Head)) > 0 || !strings.Contains(fmt.Sprint(s.err), "1 pull request left") {
		t.Errorf("merged: %t, after %+v", queued.Merged(), s)
	}
}

func TestWorkWaitsForItsShareOfTheQuota(t *testing.T) {
	for _, c := range []struct {
		name      string
		kind      Kind
		remaining int
		resetIn   time.Duration
		want      time.Duration
	}{
		{"a pull request that can finish", JudgePull, leftForPull, time.Hour, 0},
		{"one that might not", JudgePull, leftForPull - 1, time.Hour, time.Hour},
		{"a group after the last pull request", JudgeGroup, leftForPull - 1, time.Hour, 0},
		{"a group that might not finish", JudgeGroup, leftForGroup - 1, time.Minute, time.Minute},
		{"a sweep early in the hour", SweepAll, 750, time.Hour, 0},
		{"a sweep that would take the events' share", SweepAll, 375, time.Hour, 30 * time.Minute},
		{"the same sweep later", SweepAll, 375, 30 * time.Minute, 0},
	} {
		untouched := ghclient.Quota{Limit: 1000, Remaining: 1000, ResetIn: time.Hour}
		quotas := []ghclient.Quota{untouched, {Limit: 1000, Remaining: c.remaining, ResetIn: c.resetIn}}
		if got := QuotaWait(quotas, c.kind); got != c.want {
			t.Errorf("%s waits %s, want %s", c.name, got, c.want)
		}
	}
}
