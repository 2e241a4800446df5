package app

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/postgres"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const (
	givenUpStatus = "sigil: REVIEW — eval incomplete; the gate crashed 5 times on this commit. Push a new one, or re-run the report"
	// stallingBuild never ends in a tree with both halves, which gives a test the time to kill the App.
	stallingBuild = `build = "if [ -e half1 ] && [ -e half2 ]; then sleep 600; elif [ -e slow ]; then sleep 3; fi"`
)

var bothHalves = world.Files{"half1": "x", "half2": "x"}

// evalsBegun counts a commit's pending statuses.
func evalsBegun(repo *world.World, commit string) (n int) {
	for _, status := range repo.Statuses(commit) {
		if status.State == "pending" {
			n++
		}
	}
	return n
}

// killAndRestart is for an App of one process.
func (in *installation) killAndRestart() {
	in.T.Helper()
	if err := in.processes[0].Process.Kill(); err != nil {
		in.T.Fatal(err)
	}
	in.processes[0].Finish()
	in.launch(0)
	in.awaitUp(0)
}

// killAtEachEval kills and restarts the App's one process whenever it begins an eval of the
// commit, until it gives that up. By then it must have begun the wanted number of evals in all.
func (in *installation) killAtEachEval(repo *world.World, commit string, from, want int) {
	in.T.Helper()
	for begun := from; begun < want; begun++ {
		world.Eventually(in.T, 2*time.Minute, fmt.Sprint(begun+1), func() string { return fmt.Sprint(evalsBegun(repo, commit)) })
		in.killAndRestart()
	}
	world.Eventually(in.T, time.Minute, fmt.Sprint(want, " failure ", givenUpStatus), func() string {
		status := repo.Status(commit, "sigil/api")
		return fmt.Sprint(evalsBegun(repo, commit), " ", status.State, " ", status.Description)
	})
}

func TestAPullRequestThatKillsTheAppIsGivenUp(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	postgres.OnBoth(t, func(t *testing.T, database string) {
		in := newInstallation(t)
		repo := in.Sibling("acme/shop", world.Project(2, "").With(world.Files{
			world.ConfigPath: world.DeployConfig(stallingBuild) + world.ShadowPolicy,
		}))
		killer, bystander := repo.Open(bothHalves), repo.Open(world.Files{"slow": "x"})
		in.serve("", "--database-url", database, "--sweep-interval", "2s")
		bystander.AwaitStatus("sigil: evaluating")
		in.killAtEachEval(repo, killer.Head, 0, 5)
		bystander.AwaitStatus(world.CappedStatus)
		world.Eventually(t, time.Minute, "action_required", func() string { return killer.CheckRun().Conclusion })

		// Later sweeps neither run it nor write again.
		const said = "a job is given up"
		statuses, seen := len(repo.Statuses(killer.Head)), strings.Count(in.processes[0].Logged.String(), said)
		world.WaitFor(t, "two more sweeps", func() bool { return strings.Count(in.processes[0].Logged.String(), said) >= seen+2 })
		if now := repo.Statuses(killer.Head); len(now) != statuses {
			t.Errorf("sweeps posted %v", now[:len(now)-statuses])
		}

		// The re-run button is good for one try, and a new head for all five.
		repo.API("maintainer", "POST", fmt.Sprintf("~/check-runs/%d/rerequest", killer.CheckRun().ID), "", nil)
		in.killAtEachEval(repo, killer.Head, 5, 6)
		killer.Push(world.Files{"half2": world.Deleted})
		killer.AwaitStatus(world.CappedStatus)
	})
}

func TestAMergeGroupThatKillsTheAppIsGivenUp(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	in := newInstallation(t)
	repo := in.Sibling("acme/shop", world.Project(2, "").With(world.Files{
		world.ConfigPath: world.DeployConfig(stallingBuild) + world.AutoPolicy,
	}))
	repo.SeedTrust(in.identityOf(repo))
	p := repo.Open(world.Files{"half1": "x"})
	repo.Land(world.Files{"half2": "x"})
	repo.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("sigil/api"))
	in.serve("", "--sweep-interval", "2s")
	p.AwaitStatus("sigil: ALLOW — clean (2/2 passed)")
	p.Enqueue()
	_, groups := repo.Queue()
	in.killAtEachEval(repo, groups[0], 0, 5)
	repo.WantQueue()
	if p.Merged() {
		t.Error("it was merged")
	}
}

// Here sweeps die too, and so does giving up, for as long as it reads the config.
func TestARepositoryThatKillsTheAppIsGivenUp(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	in := newInstallation(t)
	in.insistent.Store(true)
	repo := in.Sibling("acme/shop", world.Project(1, world.ShadowPolicy))
	p := repo.Open(repo.Harmless())
	// No fetch is ever answered, and each costs the App its life.
	var fetching atomic.Bool
	in.Before.Store(new(func(r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/acme/shop.git/") {
			fetching.Store(true)
			<-t.Context().Done()
			panic(http.ErrAbortHandler)
		}
	}))
	in.serve("", "--workers", "1", "--sweep-interval", "1s")
	deaths := 0
	sweepsGivenUp := regexp.MustCompile(`"a job is given up".*"repo":"acme/shop","work":"sweep"`)
	world.Eventually(t, 3*time.Minute, "true "+givenUpStatus, func() string {
		if fetching.Swap(false) {
			deaths++
			in.killAndRestart()
		}
		return fmt.Sprint(sweepsGivenUp.MatchString(in.processes[0].Logged.String()), " ", repo.Status(p.Head, "sigil").Description)
	})
	// Five for the sweep, five for the pull request, and two for giving that up.
	in.stop()
	if deaths != 12 {
		t.Errorf("the App died %d times", deaths)
	}
}

func TestAGracefulShutdownUsesNoTry(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	in := newInstallation(t)
	repo := in.Sibling("acme/shop", world.Project(1, "").With(world.Files{
		world.ConfigPath: world.DeployConfig(stallingBuild) + world.ShadowPolicy,
	}))
	p := repo.Open(bothHalves)
	for range 7 {
		in.serve("", "--drain", "1ms", "--sweep-interval", "2s")
		p.AwaitStatus("sigil: evaluating")
		in.stop()
		p.WantStatus("failure", "sigil: REVIEW — eval incomplete")
	}
}

func TestEveryBlockIsAFailedCheckRun(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	in := newInstallation(t)
	const rego = "[policy.api.opa]\npolicy_path = \"api.rego\"\n"
	repo := in.Sibling("acme/shop", world.Project(2, world.ShadowPolicy+rego).
		With(world.Files{"api.rego": "package sigil\ndecide := true"}))
	in.serve("")
	blocked, held := repo.Open(world.Breaking("r1")), repo.Open(repo.Harmless())
	wantConclusion := func(p *world.Pull, want string) {
		t.Helper()
		world.Eventually(t, time.Minute, want, func() string { return p.CheckRun().Conclusion })
	}
	held.AwaitStatus("sigil: decide failed, needs review")
	wantConclusion(held, "action_required")
	wantConclusion(blocked, "failure")

	held.Say("reviewer", "/sigil override "+filepath.Base(held.CheckRun().DetailsURL)+" block not this one")
	wantConclusion(held, "failure")
}
