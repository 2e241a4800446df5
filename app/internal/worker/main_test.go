package worker

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"golang.org/x/sync/semaphore"

	"github.com/sigil-ci/sigil-ci/app/internal/metrics"
	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/app/internal/tenant"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestMain(m *testing.M) {
	if exit, ran := runner.RunIfAsked(os.Args[1:]); ran {
		os.Exit(exit)
	}
	world.Main(m, nil)
}

// notConfigured is the verdict of a repository without a config, which needs no eval.
const notConfigured = "sigil: REVIEW — not configured"

// fixture is a pool that River does not drive, so that a test can run one job at a time.
type fixture struct {
	t      *testing.T
	world  *world.World
	pool   *Pool
	repoID int64
	// newClient returns one that acts as the App.
	newClient func() *ghclient.Client
}

func newFixture(t *testing.T, tree world.Files) *fixture {
	w := world.NewWorld(t, tree)
	var app struct {
		ID  int64
		PEM string
	}
	w.API("maintainer", "POST", "/__twin/apps", `{"name": "gate", "owners": ["acme", "stranger"], "permissions": {"contents": "write",
		"statuses": "write", "pull_requests": "write", "checks": "write", "merge_queues": "read", "issues": "read"}}`, &app)
	var repo struct{ ID int64 }
	w.API("maintainer", "GET", "~", "", &repo)

	quiet := slog.New(slog.DiscardHandler)
	db := world.Must(store.Open(t.Context(), "", t.TempDir(), quiet))
	t.Cleanup(db.Close)
	newClient := func() *ghclient.Client {
		return world.Must(ghclient.New(ghclient.Options{APIURL: w.URL, AppID: app.ID, PrivateKey: []byte(app.PEM), Attempts: 1}))
	}
	pool := &Pool{
		Store: db, Metrics: metrics.New(db.Backlog), Log: quiet, RiverLog: quiet, AppID: app.ID, DataDir: t.TempDir(),
		Size: 2, SweepInterval: 10 * time.Minute, Drain: time.Minute, slots: semaphore.NewWeighted(2), id: "this",
		Tenants: &tenant.Host{
			Dir: t.TempDir(), GitHub: newClient(), Master: w.Identity, Owners: []string{"acme"}, Now: w.Now,
			Limits: tenant.Limits{Allowed: []string{"toolchains", "no-isolation"}},
		},
	}
	pool.lease.Store(new(t.Context()))
	return &fixture{t: t, world: w, pool: pool, repoID: repo.ID, newClient: newClient}
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) job(kind reconcile.Kind, pull int) store.Job {
	return store.NewJob(f.repoID, f.world.Repo, reconcile.Work{Kind: kind, Pull: pull})
}

// work makes the first attempt at a job, under an id that no stored job has.
func (f *fixture) work(job store.Job) error {
	return f.pool.work(f.t.Context(), &river.Job[store.Job]{JobRow: &rivertype.JobRow{ID: 1000, Attempt: 1}, Args: job})
}

// task returns a job that has got as far as opening its repository.
func (f *fixture) task(job store.Job) *task {
	f.t.Helper()
	started := &task{pool: f.pool, job: job, attempt: 1, log: f.pool.Log, repo: world.Must(ghclient.ParseRepo(job.Repo))}
	started.tenant = world.Must(f.pool.Tenants.Open(f.t.Context(), started.repo, job.RepoID))
	f.t.Cleanup(started.tenant.Close)
	return started
}

func (f *fixture) execute(statement string, args ...any) {
	f.t.Helper()
	_, err := f.pool.Store.DB.ExecContext(f.t.Context(), statement, args...)
	f.check(err)
}

// wantQueue checks the repository's unfinished jobs, as in "[sweep 0 refresh_pull 2]".
func (f *fixture) wantQueue(want string) {
	f.t.Helper()
	var got []string
	for _, u := range world.Must(f.pool.Store.Unfinished(f.t.Context(), f.repoID)) {
		got = append(got, fmt.Sprint(u.Job.Work.Kind, " ", u.Job.Work.Pull))
	}
	if fmt.Sprint(got) != want {
		f.t.Errorf("the queue is %v, want %s", got, want)
	}
}

func (f *fixture) wantMetric(line string) {
	f.t.Helper()
	page := httptest.NewRecorder()
	f.pool.Metrics.Handler.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if _, ours, _ := strings.Cut(page.Body.String(), "# HELP sigil_"); !strings.Contains(ours, line+"\n") {
		f.t.Errorf("want %s in\n%s", line, ours)
	}
}
