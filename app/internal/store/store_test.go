package store_test

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/test/postgres"
)

var quiet = slog.New(slog.DiscardHandler)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, address, dir string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), address, dir, quiet)
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

func pull(repo int64, kind reconcile.Kind, number int) store.Job {
	return store.NewJob(repo, "acme/api", reconcile.Work{Kind: kind, Pull: number})
}

// work starts one worker of the given name.
func work(t *testing.T, s *store.Store, name string, do func(context.Context, *river.Job[store.Job]) error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(do))
	client, err := s.NewClient(&river.Config{
		ID: name, Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}},
		FetchCooldown: 10 * time.Millisecond, FetchPollInterval: 20 * time.Millisecond, Logger: quiet,
	})
	check(t, err)
	check(t, client.Start(t.Context()))
	t.Cleanup(func() { <-client.Stopped() })
}

func TestGroupsGoFirstRepositoriesTakeTurnsAndPushesCoalesce(t *testing.T) {
	postgres.OnBoth(t, func(t *testing.T, address string) {
		s := open(t, address, t.TempDir())
		for _, job := range []store.Job{
			pull(1, reconcile.RefreshPull, 1), pull(1, reconcile.JudgePull, 2), pull(1, reconcile.JudgePull, 2),
			pull(1, reconcile.RefreshPull, 2), pull(1, reconcile.JudgePull, 1),
			pull(2, reconcile.JudgePull, 2), pull(2, reconcile.JudgePull, 3),
			store.NewJob(3, "acme/api", reconcile.Work{Kind: reconcile.JudgeGroup, Commit: "g"}), pull(1, reconcile.JudgePull, 9),
		} {
			check(t, s.Add(t.Context(), job))
		}
		ran := make(chan string, 20)
		work(t, s, "w", func(ctx context.Context, job *river.Job[store.Job]) error {
			time.Sleep(5 * time.Millisecond) // SQLite's times are in milliseconds
			ran <- fmt.Sprint(job.Args.Subject, " ", job.Args.Work.Kind, " ", s.Coalesce(ctx, job.Args), s.Yield(ctx, job.Args.RepoID))
			return nil
		})
		for _, want := range []string{
			"3/group/g judge_group", "1/pull/1 refresh_pull", "2/pull/2 judge_pull", "1/pull/2 judge_pull",
			"2/pull/3 judge_pull", "1/pull/1 judge_pull", "1/pull/9 judge_pull",
		} {
			if got := <-ran; got != want+" <nil> <nil>" {
				t.Fatalf("ran %s, want %s", got, want)
			}
		}
	})
}

func TestASilentWorkerLosesItsClaimsAndJobs(t *testing.T) {
	postgres.OnBoth(t, func(t *testing.T, address string) {
		ctx, s, started := t.Context(), open(t, address, t.TempDir()), make(chan int64, 2)
		hang := func(ctx context.Context, job *river.Job[store.Job]) error {
			started <- job.ID
			<-ctx.Done()
			return nil
		}
		claim := func(worker string, job int64, want bool) {
			t.Helper()
			if got, err := s.Claim(ctx, "subject", worker, job); err != nil || got != want {
				t.Fatalf("%s claimed: %v, %v", worker, got, err)
			}
		}
		rescue := func(want int64) {
			t.Helper()
			if got, err := s.Rescue(ctx, time.Minute); err != nil || got != want {
				t.Fatalf("rescued %d, %v", got, err)
			}
		}
		check(t, s.Heartbeat(ctx, "first"))
		check(t, s.Add(ctx, pull(1, reconcile.JudgePull, 1)))
		work(t, s, "first", hang)
		job := <-started
		claim("first", job, true)
		rescue(0)
		claim("second", job+1, false)

		_, err := s.DB.ExecContext(ctx, "UPDATE sigil_workers SET seen_at = seen_at - 62")
		check(t, err)
		rescue(1)
		claim("second", job+1, true)
		work(t, s, "second", hang)
		if again := <-started; again != job {
			t.Errorf("job %d ran, not %d", again, job)
		}
	})
}

func TestProcessesCanMigrateAtOnce(t *testing.T) {
	address := postgres.NewDatabase(t)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if s, err := store.Open(t.Context(), address, "", quiet); err != nil {
				t.Error(err)
			} else {
				s.Close()
			}
		})
	}
	wg.Wait()
}

func TestANewerSchemaIsRefused(t *testing.T) {
	postgres.OnBoth(t, func(t *testing.T, address string) {
		dir := filepath.Join(t.TempDir(), "a folder?#%20")
		check(t, os.Mkdir(dir, 0o700))
		_, err := open(t, address, dir).DB.ExecContext(t.Context(), "INSERT INTO sigil_migrations VALUES (99)")
		check(t, err)
		if _, err := store.Open(t.Context(), address, dir, quiet); err == nil || !strings.Contains(err.Error(), "version 99") {
			t.Errorf("it gave %v", err)
		}
	})
}

// The fixture is never rewritten: every later version must open it whole.
func TestTheVersion1FixtureOpens(t *testing.T) {
	packed, err := os.Open("testdata/version1.db.gz")
	check(t, err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	check(t, err)
	file, err := io.ReadAll(unpacked)
	check(t, err)
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "sigil.db"), file, 0o600))
	ctx, s := t.Context(), open(t, "", dir)
	jobs, jobsErr := s.Unfinished(ctx, 7)
	titles, titlesErr := s.Titles(ctx, 7)
	services, err := s.Services(ctx)
	const want = "[{{7 acme/api {judge_pull 42  } 7/pull/42 false 0s} available 0}] " +
		"map[42:A change] map[7:[{7 api auto MEDIUM}]] <nil> <nil> <nil>"
	if got := fmt.Sprint(jobs, titles, services, jobsErr, titlesErr, err); got != want {
		t.Errorf("it holds %s", got)
	}
	wantCrashes(t, s, "7/pull/42", 0)
}
