package ledger_test

import (
	"errors"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/ledger"
)

func endedPulls(endings iter.Seq2[ledger.Ending, error]) []int {
	var prs []int
	for ending, err := range endings {
		prs = append(prs, must(ending, err).PR)
	}
	return prs
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestEntriesAreFoundByPullTimeAndKind(t *testing.T) {
	t.Parallel()
	ctx, r, now := t.Context(), newRemote(t), time.Date(2025, 12, 31, 23, 0, 0, 0, time.UTC)
	l := r.open(withClock(&now))
	web := evaluated(9, "exam", false)
	web.Service = "api.web"
	for pr := 1; pr <= 4; pr++ {
		add(t, l, decided(pr))
		now = now.Add(12 * time.Hour).In(time.FixedZone("east", 14*3600))
	}
	add(t, l, happened(1, ledger.Merged), web)

	v := must(r.open().Sync(ctx))
	same(t, "services", must(v.Services(ctx)), []string{"api", "api.web"})
	same(t, "one pull request", pullsOf(must(v.Pull(ctx, "api", 1))), []int{1, 1})
	same(t, "another service's", pullsOf(must(v.Pull(ctx, "api", 9))), nil)
	same(t, "the last day", pullsOf(must(v.Recent(ctx, "api", now.Add(-24*time.Hour)))), []int{3, 4, 1})
	same(t, "everything", pullsOf(must(v.Entries(ctx, ledger.Filter{}))), []int{1, 2, 3, 4, 1, 9})
	same(t, "one kind", pullsOf(must(v.Entries(ctx, ledger.Filter{Kinds: []ledger.Kind{ledger.KindPROutcome}}))), []int{1})
	for id, service := range map[string]string{evalID(9): "api.web", evalID(8): "", "../seq": "", "": ""} {
		if e, found, err := v.FindEval(ctx, id); err != nil || e.Service != service || found != (service != "") {
			t.Errorf("FindEval(%q) = %+v, %v, %v", id, e, found, err)
		}
	}
}

func TestReportsComeBackAsWritten(t *testing.T) {
	t.Parallel()
	ctx, r := t.Context(), newRemote(t)
	report := ledger.Report{Service: "api", EvalID: evalID(1), Markdown: []byte("# ünï\r\n"), Result: []byte("{}"), Sealed: []byte{0, 255}}
	for range 2 {
		must(r.open().Append(ctx, fixed(ledger.Batch{Reports: []ledger.Report{report}})))
	}
	v := must(r.open().Sync(ctx))
	same(t, "report", must(v.Report(ctx, "api", evalID(1))), report)
	same(t, "linked file", r.input("", "show", ref+":"+ledger.ReportPath("api", evalID(1))), "# ünï")
	same(t, "commits", must(r.open().Verify(ctx)).Commits, 1)
	if _, err := v.Report(ctx, "api", evalID(2)); !errors.Is(err, ledger.ErrNoReport) {
		t.Errorf("got %v", err)
	}
}

func TestAFailureIsKeptUntilARerun(t *testing.T) {
	t.Parallel()
	l := newRemote(t).open()
	for i, step := range []struct {
		entry  ledger.Entry
		keptBy int
	}{
		{evaluated(1, "exam", false), 0},
		{evaluated(2, "exam", true), 2},
		{evaluated(3, "exam", false), 2},
		{evaluated(4, "exam", true), 4},
		{rerun(4, "other"), 4},
		{rerun(5, "exam"), 0},
		{evaluated(6, "exam", true), 6},
	} {
		e, kept, err := add(t, l, step.entry).FailedExam(t.Context(), "api", "exam")
		if err != nil || e.PR != step.keptBy || kept != (step.keptBy != 0) {
			t.Errorf("step %d: got pull request %d, %v, %v", i, e.PR, kept, err)
		}
	}
	must(l.Verify(t.Context()))
}

func TestStateHoldsWhatIsInForce(t *testing.T) {
	t.Parallel()
	ctx, l := t.Context(), newRemote(t).open()
	v := add(t, l, scanned(epoch), freeze(ledger.KindFreezeSet), scanned(epoch.Add(time.Hour)),
		incident(ledger.KindIncidentOpened, "a", 1), incident(ledger.KindIncidentOpened, "b", 2),
		ledger.Entry{Kind: ledger.KindTrustTransition, Service: "api", Transition: &ledger.Transition{From: "NONE", To: "LOW"}})
	if s := must(v.State(ctx, "api")); s.Freeze == nil || len(s.Incidents) != 2 || s.Scan.Seq != 3 || s.Transition.Transition.To != "LOW" {
		t.Errorf("got %+v", s)
	}
	v = add(t, l, freeze(ledger.KindFreezeCleared), incident(ledger.KindIncidentDismissed, "a", 1))
	if s := must(v.State(ctx, "api")); s.Freeze != nil || !slices.Equal(pullsOf(s.Incidents), []int{2}) {
		t.Errorf("got %+v", s)
	}
	same(t, "another service", must(v.State(ctx, "web")), ledger.State{})
}

func TestFinishedGivesEachPullOnceNewestFirst(t *testing.T) {
	t.Parallel()
	ctx, l := t.Context(), newRemote(t).open()
	must(l.Append(ctx, fixed(mergedPulls(1, 700))))
	v := add(t, l,
		decided(801), happened(801, ledger.Closed),
		decided(802), happened(802, ledger.Closed),
		happened(5, ledger.Reverted), decided(803), happened(804, ledger.Merged))
	v = v.With(decided(802))

	var older []int
	for pr := 700; pr > 0; pr-- {
		if pr != 5 {
			older = append(older, pr)
		}
	}
	same(t, "finished", endedPulls(v.Finished(ctx, "api")), append([]int{804, 5, 801}, older...))
	same(t, "telling", endedPulls(v.Telling(ctx, "api")), append([]int{5}, older...))
	for ending, err := range v.Telling(ctx, "api") {
		same(t, "the reverted one", must(ending, err), ledger.Ending{
			PR: 5, Seq: 2105, EndSeq: 15, Event: ledger.Merged, At: epoch, Head: headOf(5), Base: "main",
			Commit: digest(ledger.Merged, 5)[:40], Verdict: ledger.Review, Clean: true, Risk: 1, Reverted: true,
		})
		break
	}
	must(l.Verify(ctx))
}

func TestWithSupposesAndWritesNothing(t *testing.T) {
	t.Parallel()
	ctx, r, now := t.Context(), newRemote(t), epoch
	l := r.open(withClock(&now))
	base := add(t, l, decided(1))
	first := decided(2)
	supposed := base.With(first).With(happened(2, ledger.Merged))
	first.Decision.Clean = false

	got := must(supposed.Entries(ctx, ledger.Filter{}))
	same(t, "the base", pullsOf(must(base.Entries(ctx, ledger.Filter{}))), []int{1})
	r.wantPulls(1)
	same(t, "entries", got, must(add(t, l, decided(2), happened(2, ledger.Merged)).Entries(ctx, ledger.Filter{})))
	if _, err := base.With(ledger.Entry{}).State(ctx, "api"); err == nil {
		t.Error("an invalid entry was supposed")
	}
}
