package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river/rivertype"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// snoozeOf returns how long River is asked to put the job off, or 0.
func snoozeOf(err error) time.Duration {
	if snooze, ok := errors.AsType[*rivertype.JobSnoozeError](err); ok {
		return snooze.Duration
	}
	return 0
}

func TestAJudgedPullRequestGetsItsReportAndIsListedForThePages(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	f := newFixture(t, world.Project(1, world.ShadowPolicy))
	f.pool.PublicURL = "https://sigil.example"
	p := f.world.Open(world.Breaking("r1"))
	f.check(f.pool.Store.Add(t.Context(), f.job(reconcile.RefreshPull, p.Number), f.job(reconcile.JudgePull, 99)))
	f.check(f.work(f.job(reconcile.JudgePull, p.Number)))

	p.WantStatus("failure", "sigil: BLOCK — 0/1 passed, 1 failed, 1 regression")
	run, page := p.CheckRun(), p.Status(p.Head, "sigil/api").TargetURL
	if run.Name != "Report for sigil/api" || run.Conclusion != "failure" || run.Output.Annotations != 1 || run.DetailsURL != page {
		t.Errorf("the check run is %+v", run)
	}
	if !strings.HasPrefix(page, "https://sigil.example/repos/acme/api/services/api/evals/") {
		t.Errorf("the status links to %s", page)
	}
	titles, services := world.Must(f.pool.Store.Titles(t.Context(), f.repoID)), world.Must(f.pool.Store.Services(t.Context()))
	if got, want := fmt.Sprint(titles, services[f.repoID]), fmt.Sprintf("map[1:A change] [{%d api shadow NONE}]", f.repoID); got != want {
		t.Errorf("the pages get %s, want %s", got, want)
	}
	f.wantQueue("[judge_pull 99]")
	f.wantMetric(`sigil_decisions_total{decision="BLOCK"} 1`)
	f.wantMetric(`sigil_jobs_total{kind="judge_pull",result="done"} 1`)
	f.wantMetric(`sigil_jobs_waiting 1`)
	f.wantMetric(`sigil_jobs_running 0`)
}

func TestHowAJobEnds(t *testing.T) {
	t.Parallel()
	f := newFixture(t, world.Files{"README.md": ""})
	job := f.job(reconcile.JudgePull, 1)

	t.Log("a repository that is not served is dropped")
	f.check(f.work(store.NewJob(f.repoID+1, job.Repo, job.Work)))
	f.wantMetric(`sigil_jobs_total{kind="judge_pull",result="not_served"} 1`)

	t.Log("an error of GitHub's goes to River, which tries again, and is no crash")
	f.world.Fault(`"kind": "error", "status": 500`)
	if err := f.work(job); err == nil || snoozeOf(err) != 0 {
		t.Errorf("it gave %v", err)
	}
	f.wantMetric(`sigil_jobs_total{kind="judge_pull",result="failed"} 1`)
	if crashes := world.Must(f.pool.Store.Crashes(t.Context(), job.Subject)); crashes.Count != 0 {
		t.Errorf("it counts %+v", crashes)
	}

	t.Log("a job waits for the running one that has its subject")
	f.check(f.pool.Store.Add(t.Context(), job))
	f.execute("UPDATE river_job SET state = 'running'")
	world.Must(f.pool.Store.Claim(t.Context(), job.Subject, "another", world.Must(f.pool.Store.Newest(t.Context(), job.Subject))))
	if err := f.work(job); snoozeOf(err) != busyPause {
		t.Errorf("it gave %v", err)
	}
}

func TestASweepIsSplitAndNotRepeatedAtOnce(t *testing.T) {
	t.Parallel()
	const deploy = "[deploy]\nbackend = \"process\"\nprocess.command = \"./server\"\n"
	f := newFixture(t, world.Files{world.ConfigPath: deploy + world.AutoPolicy})
	f.world.API("maintainer", "POST", "/orgs/stranger/repos", `{"name": "shop"}`, nil)
	f.world.Open(f.world.Harmless())
	f.check(f.pool.Store.SaveService(t.Context(), store.Service{RepoID: f.repoID, Name: "removed"}))

	f.check(f.work(store.NewJob(0, "", reconcile.Work{Kind: store.Discover})))
	f.wantQueue("[sweep 0]")
	f.wantMetric("sigil_jobs_waiting 1")

	f.check(f.work(f.job(reconcile.SweepAll, 0)))
	f.wantQueue("[refresh_pull 1]")
	want := fmt.Sprintf("[{%d api auto NONE}]", f.repoID)
	if got := world.Must(f.pool.Store.Services(t.Context()))[f.repoID]; fmt.Sprint(got) != want {
		t.Errorf("the services are %v, want %s", got, want)
	}
	if err := f.work(f.job(reconcile.SweepAll, 0)); snoozeOf(err) != 16*time.Second {
		t.Errorf("the second sweep gave %v", err)
	}
}

func TestOnlyANewHeadCancelsAnEval(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	f := newFixture(t, world.Files{"README.md": ""})
	p := f.world.Open(f.world.Harmless())
	first := p.Head
	p.Push(f.world.Harmless())
	watcher := f.task(f.job(reconcile.JudgePull, p.Number))
	f.check(f.pool.Store.Add(t.Context(), watcher.job))

	ctx, cancel := context.WithCancelCause(t.Context())
	defer time.AfterFunc(time.Minute, func() { cancel(nil) }).Stop()
	done := make(chan struct{})
	go func() {
		defer close(done)
		// It ends a little after the other watcher, so that it has seen the new job too.
		longer, stop := context.WithCancel(t.Context())
		context.AfterFunc(ctx, func() { time.AfterFunc(watchEvery, stop) })
		watcher.watchHead(longer, p.Head, func(error) { t.Error("the eval of the present head was cancelled") })
	}()
	watcher.watchHead(ctx, first, cancel)
	if cause := context.Cause(ctx); !errors.Is(cause, errSuperseded) {
		t.Errorf("the eval of the old head ended with %v", cause)
	}
	<-done
}

func TestANewProcessTakesUpWhatTheLastOneInItsFolderLeftRunning(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	f := newFixture(t, world.Files{"README.md": ""})
	p := f.world.Open(f.world.Harmless())
	f.check(f.pool.register(t.Context()))
	f.check(f.pool.Store.Add(t.Context(), f.job(reconcile.JudgePull, p.Number)))
	f.execute("UPDATE river_job SET state = 'running', attempt = 1, attempted_by = jsonb_array($1)", f.pool.id)
	f.execute("UPDATE sigil_workers SET seen_at = seen_at + 3600") // so that its silence cannot be what frees the job

	// A sweep passes a repository without a config by, so only the old job can give this verdict.
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- f.pool.Run(ctx) }()
	world.Eventually(t, time.Minute, notConfigured, func() string { return p.Status(p.Head, "sigil").Description })
	stop()
	f.check(<-ended)
}
