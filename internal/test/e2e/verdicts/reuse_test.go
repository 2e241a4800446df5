package verdicts

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// countWork judges a first pull request, a second on the same baseline, the first again, and
// its merge group. It returns the builds and the scenario runs that each took.
func countWork(t testing.TB, buildSeconds int) (builds, runs []int) {
	world.NeedSandbox(t)
	need.Program(t, "curl")
	var built, ran atomic.Int64
	counter := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/built" {
			built.Add(1)
		} else {
			ran.Add(1)
		}
	}))
	t.Cleanup(counter.Close)
	// Each side serves what its build made, and the service then spoils it.
	build := fmt.Sprintf(`build = "sleep %d; curl -s --noproxy '*' %s/built; cp made.json routes/r1.json; mkdir -m 700 ~/data"`,
		buildSeconds, counter.URL)
	if world.NoSandbox() == nil {
		build += fmt.Sprintf("\nbuild_hosts = ['%s']", counter.Listener.Addr())
	}
	config := strings.Replace(world.DeployConfig(build), `process.command = "`,
		`process.command = "test $(stat -c %a ~/data) = 700 && mkdir started && `, 1)
	const evalTable = "[eval]\nruns_per_scenario = 3\nallowed_origins = [%q]"
	w := world.NewWorld(t, world.Files{
		world.ConfigPath: config + world.AutoPolicy + world.MergingTables + fmt.Sprintf(evalTable, counter.URL),
		"made.json":      "{}", "routes/r2.json": "{}",
		"scenarios/api/r1.lua": world.ScenarioOf(`sigil.get("` + counter.URL + `/ran") expect(sigil.get("/r1").status == 200)`),
	})
	w.SeedTrust(w.Identity)
	w.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("sigil/api"))
	first, second := w.Open(w.Harmless()), w.Open(world.Files{"made.json": `{"then": 500}`})
	for _, work := range []func(){
		func() { first.CI("--auto-merge=false").Want("ALLOW") },
		func() { second.CI().Want("BLOCK regression low_satisfaction") },
		func() { first.CI().Want("ALLOW") },
		func() { w.Run("sweep").WantExit(0, "1 merge group") },
	} {
		work()
		builds, runs = append(builds, int(built.Swap(0))), append(runs, int(ran.Swap(0)))
	}
	if !first.Merged() {
		t.Error("the group did not land")
	}
	// The new baseline is the first change's tree, and nothing from that change's own build is taken for it.
	w.Open(w.Harmless()).CI("--auto-merge=false").Want("ALLOW")
	if built.Load() != 2 {
		t.Errorf("a new baseline took %d builds", built.Load())
	}
	return builds, runs
}

func TestWorkIsNotDoneTwice(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	if builds, runs := countWork(t, 0); !slices.Equal(builds, []int{2, 1, 0, 0}) || !slices.Equal(runs, []int{6, 12, 0, 0}) {
		t.Errorf("it took the builds %v and the runs %v", builds, runs)
	}
}

func BenchmarkGoalReuse(b *testing.B) {
	need.Slow(b)
	for b.Loop() {
		builds, runs := countWork(b, 10)
		b.ReportMetric(float64(builds[1]-1), "baseline-builds-for-a-second-pull")
		b.ReportMetric(float64(builds[2]+builds[3]), "builds-when-judged-before")
		b.ReportMetric(float64(runs[2]+runs[3]), "runs-when-judged-before")
	}
}
