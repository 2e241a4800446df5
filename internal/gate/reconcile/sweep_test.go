package reconcile

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/gate"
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

// newWorld has one scenario, for the sides of [newGate]. tables open with [policy.api].
func newWorld(t *testing.T, tables string) *world.World {
	const external = world.NoCoverage + "[deploy]\nbackend = \"external\"\n[eval]\nruns_per_scenario = 1\n"
	return world.NewWorld(t, world.Files{world.ConfigPath: external + tables, "scenarios/api/r1.lua": world.Checks("r1", "P0")})
}

// newGate returns a gate whose two sides answer 200 to everything, and differ only at /side.
func newGate(w *world.World) *gate.Gate {
	side := func(name string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/side" {
				w.Header().Set("X-Side", name)
			}
		}))
		w.T.Cleanup(server.Close)
		return server.URL
	}
	workspace := judge.Workspace{
		Clone: control.Clone{Repo: world.Must(gitrepo.Open(w.T.Context(), w.Clone))}, Identity: w.Identity, Now: w.Now, Version: "test",
		Host: eval.Host{
			LookupEnv: w.LookupEnv, ProbeSandbox: sandbox.Probe, Progress: func(string) {},
			PREndpoint: side("change"), BaselineEndpoint: side("baseline"),
		},
	}
	github := world.Must(ghclient.New(ghclient.Options{APIURL: w.URL, Token: w.Env["GITHUB_TOKEN"], Now: w.Now}))
	return gate.New(workspace, github, world.Must(ghclient.ParseRepo(w.Repo)), gate.Options{})
}

func wantParts(w *world.World, work Work, want ...Work) {
	w.T.Helper()
	if got, err := Split(w.T.Context(), newGate(w), work); err != nil || !slices.Equal(got, want) {
		w.T.Errorf("%+v: got the parts %+v and the error %v, want %+v", work, got, err, want)
	}
}

func TestASweepTakesAChangeThroughTheQueue(t *testing.T) {
	t.Parallel()
	w := newWorld(t, world.AutoPolicy+world.MergingTables)
	w.SeedTrust(w.Identity)
	w.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("sigil/api", "build"))
	pull := w.Open(w.Harmless())
	do := func(work Work, pulls, groups, verdicts int) Done {
		t.Helper()
		done, err := Do(t.Context(), newGate(w), work)
		if err != nil || done.Pulls != pulls || done.Groups != groups || len(done.Verdicts) != verdicts {
			t.Fatalf("got %+v and the error %v, want %d pull requests, %d groups and %d verdicts", done, err, pulls, groups, verdicts)
		}
		return done
	}
	if done := do(Work{Kind: JudgeCommit, Commit: pull.Head}, 1, 0, 1); len(done.Merges) > 0 {
		t.Errorf("a merge that came with a verdict was listed again: %+v", done.Merges)
	}

	w.Check(pull.Head, "build", "success")
	done := do(Work{Kind: SweepAll}, 1, 1, 1)
	if len(done.Merges) != 1 || done.Merges[0].Pull != "acme/api#1" || done.Merges[0].Action != report.MergeEnqueued {
		t.Errorf("got the merges %+v, want the pull request queued", done.Merges)
	}
	_, groups := w.Queue()
	refresh := Work{Kind: RefreshPull, Pull: pull.Number}
	wantParts(w, Work{Kind: SweepAll}, refresh, Work{Kind: JudgeGroup, Base: "main", Commit: groups[0]})
	wantParts(w, Work{Kind: RefreshCommit, Commit: pull.Head}, refresh)

	w.Check(groups[0], "build", "success")
	if !pull.Merged() {
		t.Fatalf("it did not land; the group has %+v", w.Statuses(groups[0]))
	}
	w.WantNoWrites(func() { do(Work{Kind: JudgePull, Pull: pull.Number}, 0, 0, 0) })
}

func TestASweepWithoutAUsableConfig(t *testing.T) {
	t.Parallel()
	w := world.NewWorld(t, world.Files{"README": ""})
	pull := w.Open(w.Harmless())
	wantParts(w, Work{Kind: SweepAll})
	if _, err := Sweep(t.Context(), newGate(w)); !errors.Is(err, control.ErrNoConfig) {
		t.Errorf("with no config, got the error %v", err)
	}

	w.Land(world.Files{world.ConfigPath: "[broken"})
	wantParts(w, Work{Kind: SweepAll}, Work{Kind: RefreshPull, Pull: pull.Number})
	if done, err := Sweep(t.Context(), newGate(w)); err == nil || done.Pulls > 0 {
		t.Errorf("with a broken config, got %+v and the error %v", done, err)
	}
}
