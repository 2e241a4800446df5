package store_test

import (
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/test/postgres"
)

func wantCrashes(t *testing.T, s *store.Store, subject string, want int) store.Crashes {
	t.Helper()
	got, err := s.Crashes(t.Context(), subject)
	if err != nil || got.Count != want {
		t.Fatalf("%s has %+v, %v; want %d crashes", subject, got, err, want)
	}
	return got
}

func execute(t *testing.T, s *store.Store, statement string) {
	t.Helper()
	_, err := s.DB.ExecContext(t.Context(), statement)
	check(t, err)
}

func TestOnlyATryThatNeverEndsCounts(t *testing.T) {
	postgres.OnBoth(t, func(t *testing.T, address string) {
		ctx, s := t.Context(), open(t, address, t.TempDir())
		none := wantCrashes(t, s, "a", 0)
		check(t, s.BeginTry(ctx, "a", none))
		check(t, s.EndTry(ctx, "a", none))
		check(t, s.BeginTry(ctx, "a", wantCrashes(t, s, "a", 0)))
		wantCrashes(t, s, "b", 0)

		execute(t, s, "UPDATE sigil_crashes SET tried_at = tried_at - 3600")
		one := wantCrashes(t, s, "a", 1)
		one.Head = "abc"
		check(t, s.BeginTry(ctx, "a", one))
		wantCrashes(t, s, "a", 2)
		check(t, s.EndTry(ctx, "a", one))
		check(t, s.Expire(ctx))
		if got := wantCrashes(t, s, "a", 1); got.Head != "abc" || got.Since < time.Hour {
			t.Errorf("it holds %+v", got)
		}

		execute(t, s, "UPDATE sigil_crashes SET seen_at = seen_at - 31 * 86400")
		check(t, s.Expire(ctx))
		wantCrashes(t, s, "a", 0)
	})
}

func TestASweepsSuccessDoesNotClearTheCrashesOfAJobThatIsStillDue(t *testing.T) {
	postgres.OnBoth(t, func(t *testing.T, address string) {
		ctx, s, job := t.Context(), open(t, address, t.TempDir()), pull(1, reconcile.JudgePull, 1)
		check(t, s.Add(ctx, job))
		crashed, err := s.Newest(ctx, job.Subject)
		check(t, err)
		execute(t, s, "UPDATE river_job SET attempt = 1")
		check(t, s.BeginTry(ctx, job.Subject, store.Crashes{}))
		check(t, s.Add(ctx, pull(1, reconcile.RefreshPull, 1)))

		check(t, s.ClearCrashes(ctx, job.Subject, crashed+1))
		wantCrashes(t, s, job.Subject, 1)
		check(t, s.ClearCrashes(ctx, job.Subject, crashed))
		wantCrashes(t, s, job.Subject, 0)
	})
}

// The fixture of version 1 is SQLite's, so PostgreSQL's is made by undoing what came later.
func TestADatabaseOfVersion1GainsTheCountAndKeepsItsJobs(t *testing.T) {
	postgres.OnBoth(t, func(t *testing.T, address string) {
		dir := t.TempDir()
		old := open(t, address, dir)
		check(t, old.Add(t.Context(), pull(1, reconcile.JudgePull, 1)))
		execute(t, old, "DROP TABLE sigil_crashes; DELETE FROM sigil_migrations WHERE version > 1")

		s := open(t, address, dir)
		wantCrashes(t, s, "1/pull/1", 0)
		if jobs, err := s.Unfinished(t.Context(), 1); err != nil || len(jobs) != 1 {
			t.Errorf("it holds %v, %v", jobs, err)
		}
	})
}
