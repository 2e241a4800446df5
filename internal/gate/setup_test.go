package gate

import (
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestMain(m *testing.M) {
	if exit, ran := runner.RunIfAsked(os.Args[1:]); ran {
		os.Exit(exit)
	}
	m.Run()
}

const (
	allowedStatus = "sigil: ALLOW — clean (1/1 passed)"
	blockedStatus = "sigil: BLOCK — 0/1 passed, 1 failed, 1 regression"
)

// project is a world whose service the test serves itself, so that an eval builds nothing.
type project struct {
	*world.World
	pr, baseline string
	// broken makes the pull request's side answer 500.
	broken atomic.Bool
}

// newProject has one scenario, and comments. tables open with [policy.api].
func newProject(t *testing.T, tables string) *project {
	t.Helper()
	const external = world.NoCoverage + "[deploy]\nbackend = \"external\"\n[eval]\nruns_per_scenario = 1\n"
	p := &project{World: world.NewWorld(t, world.Files{
		world.ConfigPath:       external + tables + "comment = true\n",
		"scenarios/api/r1.lua": world.Checks("r1", "P0"),
	})}
	pr := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.broken.Load() && r.URL.Path == "/r1" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	baseline := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(pr.Close)
	t.Cleanup(baseline.Close)
	p.pr, p.baseline = pr.URL, baseline.URL
	return p
}

func shadowProject(t *testing.T) *project {
	t.Helper()
	return newProject(t, world.ShadowPolicy+"[ci]\n")
}

// mergingProject is trusted enough for the gate to merge a clean change.
func mergingProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t, world.AutoPolicy+world.MergingTables)
	p.SeedTrust(p.Identity)
	return p
}

// gate returns a new one, as each run has.
func (p *project) gate(options Options) *Gate {
	workspace := judge.Workspace{
		Clone: control.Clone{Repo: world.Must(gitrepo.Open(p.T.Context(), p.Clone))}, Identity: p.Identity, Now: p.Now, Version: "test",
		Host: eval.Host{
			LookupEnv: p.LookupEnv, ProbeSandbox: sandbox.Probe, PREndpoint: p.pr, BaselineEndpoint: p.baseline, Progress: func(string) {},
		},
	}
	github := world.Must(ghclient.New(ghclient.Options{APIURL: p.URL, Token: p.Env["GITHUB_TOKEN"], Now: p.Now}))
	return New(workspace, github, world.Must(ghclient.ParseRepo(p.Repo)), options)
}

// judge gives a pull request its verdict, and checks the decision and the reasons' codes.
func (p *project) judge(pull *world.Pull, want string) report.Report {
	p.T.Helper()
	verdicts, err := p.gate(Options{}).Pull(p.T.Context(), pull.Number)
	if err != nil || len(verdicts) != 1 || world.Summary(verdicts[0].Document()) != want {
		p.T.Fatalf("got %+v and the error %v, want %s", verdicts, err, want)
	}
	return verdicts[0]
}

// refresh brings a pull request up to date, and checks how many new verdicts that took.
func (p *project) refresh(pull *world.Pull, verdicts int) Refreshed {
	p.T.Helper()
	got, err := p.gate(Options{}).Refresh(p.T.Context(), pull.Number)
	if err != nil || len(got.Verdicts) != verdicts {
		p.T.Fatalf("got %+v and the error %v, want %d verdicts", got, err, verdicts)
	}
	return got
}

// post adds a status with the gate's token, as another run would.
func (p *project) post(commit, context, state, description string) {
	p.T.Helper()
	body := `{"context": "` + context + `", "state": "` + state + `", "description": "` + description + `"}`
	p.PostWithToken(p.Env["GITHUB_TOKEN"], "~/statuses/"+commit, body)
}
