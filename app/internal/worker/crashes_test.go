package worker

import (
	"context"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestWhatCrashesMeanForTheNextTry(t *testing.T) {
	t.Parallel()
	const gaveUp = "sigil: REVIEW — eval incomplete; the gate crashed 5 times on this commit. " +
		"Push a new one, or re-run the report"
	f := newFixture(t, world.Files{"README.md": ""})
	p := f.world.Open(f.world.Harmless())
	for _, c := range []struct {
		name             string
		crashes          int
		ago              time.Duration
		otherHead, rerun bool

		wantSnooze  bool
		wantStatus  string
		wantCrashes int
	}{
		{name: "a recent crash puts the job off", crashes: 4, wantSnooze: true, wantCrashes: 4},
		{name: "a later try that ends clears the count", crashes: 4, ago: time.Hour, wantStatus: notConfigured},
		{name: "the fifth crash turns the status red", crashes: giveUpAfter, wantStatus: gaveUp, wantCrashes: giveUpAfter},
		{name: "so it is without the config", crashes: withoutConfigAfter, wantStatus: gaveUp, wantCrashes: withoutConfigAfter},
		{name: "at last nothing is run", crashes: silentAfter, ago: time.Hour, wantCrashes: silentAfter},
		{name: "a new head starts afresh", crashes: silentAfter, otherHead: true, wantStatus: notConfigured},
		{name: "a person's re-run gets a try at once", crashes: silentAfter, rerun: true, wantStatus: notConfigured},
	} {
		crashedOn := p.Head
		p.Push(f.world.Harmless())
		if !c.otherHead {
			crashedOn = p.Head
		}
		job := f.job(reconcile.JudgePull, p.Number)
		job.Rerun = c.rerun
		f.check(f.pool.Store.BeginTry(t.Context(), job.Subject, store.Crashes{Count: c.crashes - 1, Head: crashedOn}))
		f.execute("UPDATE sigil_crashes SET tried_at = tried_at - $1", int64(c.ago.Seconds()))

		err := f.work(job)
		if snoozed := snoozeOf(err) > 0; snoozed != c.wantSnooze || err != nil && !snoozed {
			t.Errorf("%s: it gave %v", c.name, err)
		}
		if got := p.Status(p.Head, "sigil").Description; got != c.wantStatus {
			t.Errorf("%s: the statuses are %+v", c.name, p.Statuses(p.Head))
		}
		if got := world.Must(f.pool.Store.Crashes(t.Context(), job.Subject)); got.Count != c.wantCrashes {
			t.Errorf("%s: it counts %+v", c.name, got)
		}
	}

	t.Log("a try counts as a crash, and holds its slots, for as long as it runs")
	running := f.task(f.job(reconcile.JudgePull, 2))
	f.check(running.counted(t.Context(), store.Crashes{}, f.pool.Size, func(ctx context.Context) error {
		crashes, err := f.pool.Store.Crashes(ctx, running.job.Subject)
		if free := f.pool.slots.TryAcquire(1); crashes.Count != 1 || free {
			t.Errorf("it counts %+v, and a slot is free: %v", crashes, free)
		}
		return err
	}))
}

func TestThePauseGrowsWithTheCrashes(t *testing.T) {
	pool := &Pool{SweepInterval: time.Minute}
	for crashes, want := range map[int]time.Duration{
		0: 0, 1: time.Second, 3: 27 * time.Second, 4: time.Minute, 5: time.Hour, 6: 2 * time.Hour, 100: 32 * time.Hour,
	} {
		if got := pool.pauseAfter(crashes); got != want {
			t.Errorf("after %d crashes it is %s, want %s", crashes, got, want)
		}
	}
}
