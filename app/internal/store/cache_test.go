package store_test

import (
	"fmt"
	"testing"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/test/postgres"
)

func TestWhatThePagesListIsKeptByRepository(t *testing.T) {
	postgres.OnBoth(t, func(t *testing.T, address string) {
		ctx, s := t.Context(), open(t, address, t.TempDir())
		check(t, s.SaveTitle(ctx, 1, 1, "expired"))
		execute(t, s, "UPDATE sigil_titles SET seen_at = seen_at - 31 * 86400")
		check(t, s.SaveTitle(ctx, 1, 2, "replaced"))
		check(t, s.SaveTitle(ctx, 1, 2, "a\x00b"))
		check(t, s.SaveTitle(ctx, 2, 3, "elsewhere"))
		check(t, s.Expire(ctx))
		check(t, s.ReplaceServices(ctx, 1, []store.Service{{RepoID: 1, Name: "api"}, {RepoID: 1, Name: "removed"}}))
		check(t, s.SaveService(ctx, store.Service{RepoID: 2, Name: "removed", Mode: "shadow", Trust: "NONE"}))
		check(t, s.ReplaceServices(ctx, 1, []store.Service{{RepoID: 1, Name: "api", Mode: "auto", Trust: "LOW"}}))

		titles, titlesErr := s.Titles(ctx, 1)
		services, err := s.Services(ctx)
		const want = "map[2:ab] map[1:[{1 api auto LOW}] 2:[{2 removed shadow NONE}]] <nil> <nil>"
		if got := fmt.Sprint(titles, services, titlesErr, err); got != want {
			t.Errorf("it holds %s", got)
		}
		if judged, err := s.Judged(ctx); err != nil || fmt.Sprint(judged) != "map[1:true 2:true]" {
			t.Errorf("the judged repositories are %v, %v", judged, err)
		}

		rerun, sweep := pull(1, reconcile.JudgePull, 2), pull(1, reconcile.SweepAll, 0)
		rerun.Rerun = true
		check(t, s.Add(ctx, rerun, sweep, pull(2, reconcile.JudgePull, 3)))
		if jobs, err := s.Unfinished(ctx, 1); err != nil || len(jobs) != 2 || jobs[0].Job != rerun || jobs[1].Job != sweep {
			t.Errorf("the jobs are %+v, %v", jobs, err)
		}
		if waits, runs, err := s.Backlog(ctx); err != nil || waits != 3 || runs != 0 {
			t.Errorf("%d wait and %d run, %v", waits, runs, err)
		}
	})
}
