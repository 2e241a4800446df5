package app

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/postgres"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// plot is a pull request, and how it must end.
type plot struct {
	*world.Pull
	status, conclusion string
	merges             bool
}

// appRepository creates the nth repository: in turn one that merges directly, one in shadow mode, and one with a queue.
func (in *installation) appRepository(n int) (repo *world.World, auto bool) {
	const merging = "[eval]\nruns_per_scenario = 1\n[ci]\ncomment = true\nauto_merge = true\nmerge_method = \"squash\"\n"
	auto = n%3 != 1
	policy := world.ShadowPolicy
	if auto {
		policy = world.AutoPolicy
	}
	repo = in.Sibling(fmt.Sprint("acme/r", n), world.Project(1, policy+merging))
	if auto {
		repo.SeedTrust(in.identityOf(repo))
	}
	if n%3 == 2 {
		repo.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("sigil/api"))
	}
	return repo, auto
}

// enact plays the nth kind of pull request. None depends on how soon the gate answers.
func enact(repo *world.World, auto bool, n int) plot {
	clean := plot{status: "sigil: REVIEW — clean (1/1 passed); capped by shadow mode (ceiling: review)", conclusion: "action_required"}
	if auto {
		clean = plot{status: "sigil: ALLOW — clean (1/1 passed)", conclusion: "success", merges: true}
	}
	switch n % 4 {
	case 0:
		clean.Pull = repo.Open(repo.Harmless())
		return clean
	case 1:
		clean.Pull = repo.Open(world.Breaking("r1").With(repo.Harmless()))
		clean.Push(world.Files{"routes/r1.json": "{}"})
		return clean
	case 2:
		branch := fmt.Sprint("draft", n)
		p := repo.OpenBranch(branch, repo.Commit(branch, repo.Tip("main"), repo.Harmless()), "main", `, "draft": true`)
		p.Push(world.Breaking("r1"))
		return plot{p, "sigil: BLOCK — 0/1 passed, 1 failed, 1 regression", "failure", false}
	}
	p := repo.Open(world.Files{fmt.Sprint(".github/", n): "x"})
	p.Review("reviewer", "APPROVE")
	return plot{p, "sigil: REVIEW — approved by @reviewer", "success", false}
}

// awaitEnd waits for the status, the check run, the one comment and the merge.
func (p plot) awaitEnd(within time.Duration) {
	p.T.Helper()
	describe := func(status, conclusion string, comments []string, merged bool) string {
		return fmt.Sprintf("%s: %s; check run %s; comments %q; merged %v", p.Name(), status, conclusion, comments, merged)
	}
	heading := strings.Replace(p.status, "approved by @reviewer", "1/1 passed; governance files changed", 1)
	world.Eventually(p.T, within, describe(p.status, p.conclusion, []string{"### " + heading + " at " + p.Head}, p.merges), func() string {
		var comments []string
		for _, c := range p.GateComments() {
			_, head, _ := strings.Cut(c.Body, `"head_sha":"`)
			comments = append(comments, strings.Split(c.Body, "\n")[1]+" at "+head[:40])
		}
		return describe(p.Pull.Status(p.Head, "sigil/api").Description, p.CheckRun().Conclusion, comments, p.Merged())
	})
}

// Each way of delivery is held to the same end for every pull request.
func TestDeliveriesCanBeLostDoubledAndShuffled(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	repos, each, sweep, patience := 3, 4, "6s", 3*time.Minute
	if need.Full() {
		repos, each, sweep, patience = 10, 20, "90s", 20*time.Minute
	}
	play := func(t *testing.T, database, sweep string, faults ...string) {
		in := newInstallation(t)
		var worlds []*world.World
		for n := range repos {
			repo, _ := in.appRepository(n)
			worlds = append(worlds, repo)
		}
		in.serve(database, "--sweep-interval", sweep)
		for _, fault := range faults {
			in.Fault(fault)
		}
		var plots []plot
		for n := range each {
			for i, repo := range worlds {
				plots = append(plots, enact(repo, i%3 != 1, n))
			}
		}
		for _, p := range plots {
			p.awaitEnd(patience)
		}
		in.stop()
		for _, p := range plots {
			p.awaitEnd(0)
		}
		var deliveries []struct{ Fault string }
		in.API("maintainer", "GET", "/__twin/deliveries", "", &deliveries)
		counts := map[string]int{}
		for _, d := range deliveries {
			counts[d.Fault]++
		}
		t.Log(len(plots), "pull requests; deliveries by fault:", counts)
		if len(faults) > 0 && min(counts["webhook_lost"], counts["webhook_doubled"], counts["webhook_reordered"]) == 0 {
			t.Error("not every fault struck")
		}
	}
	t.Run("perfect", func(t *testing.T) { t.Parallel(); play(t, "", "1h") })
	postgres.OnBoth(t, func(t *testing.T, database string) {
		// A delivery suffers the first fault that is drawn, so a quarter of the rest is a fifth of all.
		play(t, database, sweep, `"kind": "webhook_lost", "probability": 0.2`, `"kind": "webhook_doubled", "probability": 0.25`,
			`"kind": "webhook_reordered", "probability": 0.4, "delay_ms": 1500`,
			`"kind": "webhook_reordered", "probability": 0.5, "delay_ms": 400`)
	})
}

func TestKillingTheAppLosesNothing(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	postgres.OnBoth(t, func(t *testing.T, database string) {
		in, random := newInstallation(t), rand.New(rand.NewPCG(3, 4))
		merging, _ := in.appRepository(0)
		advised, _ := in.appRepository(1)
		// With no list of repositories and no push to its main, only deliveries can get advised its verdicts.
		in.Fault(`"kind": "error", "status": 403, "method": "GET", "path": "/app/installations"`)
		in.serve(database, "--sweep-interval", "1h")
		in.insistent.Store(true)
		var plots []plot
		for kill := range 30 {
			if n := kill / 6; kill%6 == 0 {
				plots = append(plots, enact(merging, true, n), enact(advised, false, n))
			}
			time.Sleep(time.Duration(random.IntN(900)) * time.Millisecond)
			victim := random.IntN(len(in.processes))
			if victim == 0 {
				in.web.Store(&url.URL{})
			}
			if err := in.processes[victim].Process.Kill(); err != nil {
				t.Fatal(err)
			}
			in.processes[victim].Finish()
			in.launch(victim)
			in.awaitUp(victim)
		}
		merges := 0
		for _, p := range plots {
			p.awaitEnd(3 * time.Minute)
			if p.merges {
				merges++
			}
		}
		if landed := merging.Git(merging.Desk, "rev-list", "--count", merging.Tip("main")); landed != fmt.Sprint(merges+1) {
			t.Errorf("main has %s commits after %d merges", landed, merges)
		}
		in.insistent.Store(false)
		in.stop()
		for _, repo := range []*world.World{merging, advised} {
			wantEveryLandingJudged(repo)
			repo.Clone, repo.Env = repo.FreshClone(), world.Files(in.Env).
				With(world.Files{"AGE_KEY": in.identityOf(repo).FileText(), "GITHUB_TOKEN": "twin-maintainer"})
			repo.Run("ledger", "verify").WantExit(0, "sound")
		}

		if err := os.RemoveAll(filepath.Join(in.dir, "0")); err != nil {
			t.Fatal(err)
		}
		if database != "" {
			database = postgres.NewDatabase(t)
		}
		in.serve(database)
		enact(merging, true, 0).awaitEnd(2 * time.Minute)
	})
}

// wantEveryLandingJudged checks that each commit of main was allowed on top of the very commit before it.
func wantEveryLandingJudged(w *world.World) {
	w.T.Helper()
	allowed := map[string]bool{}
	for _, e := range w.Entries() {
		if d := e.Decision; d != nil && d.Verdict == "ALLOW" {
			allowed[fmt.Sprintf("%s (#%d)", d.Baseline, e.PR)] = true
		}
	}
	for line := range strings.Lines(w.Git(w.Desk, "log", "--min-parents=1", "--format=%P %s", w.Tip("main"))) {
		if words := strings.Fields(line); !allowed[words[0]+" "+words[len(words)-1]] {
			w.T.Errorf("this landed unjudged: %s", line)
		}
	}
}
