//go:build linux

package failures

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// wantLostBaseline checks for a gap, with nothing excused and nothing held against the change.
func wantLostBaseline(t *testing.T, outcome world.Outcome) {
	t.Helper()
	if doc := outcome.WantExit(1, "the baseline did not stay up").Want("REVIEW eval_incomplete"); len(doc.Scenarios) > 0 {
		t.Errorf("results were published: %+v", doc.Scenarios)
	}
}

func TestABaselineThatIsLostIsAGap(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const exits, restarts = `{"exit": true}`, "while :; do SERVICE; done"
	impatient := world.ScenarioOf(`expect(sigil.get("/r2", { timeout_ms = 500 }).status == 200)`)
	for name, tc := range map[string]struct {
		command      string
		main, change world.Files
	}{
		"it exits, and so does the change": {"SERVICE", world.Files{"routes/r2.json": exits}, world.Breaking("r3")},
		"it exits in most scenarios": {"SERVICE", world.Files{"routes/r2.json": exits, "routes/r3.json": exits},
			world.Files{"routes/r2.json": "{}", "routes/r3.json": "{}"}},
		"its wrapper lives on":    {"SERVICE; sleep 600", world.Files{"routes/r2.json": exits}, world.Breaking("r2")},
		"its wrapper restarts it": {restarts, world.Files{"routes/r2.json": exits}, world.Breaking("r2")},
		"it hangs": {"SERVICE", world.Files{"routes/r2.json": `{"hang": true}`, "scenarios/api/r2.lua": impatient},
			world.Breaking("r2")},
		"a scenario waits for the restart": {restarts, world.Files{
			"routes/quit.json": exits, "routes/r3.json": `{"then": 500}`,
			"scenarios/api/r2.lua": world.ScenarioOf(`pcall(sigil.get, "/quit")
				sigil.eventually(function() expect(sigil.get("/r2").status == 200) end)`),
		}, world.Files{"routes/quit.json": "{}"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := world.NewWorld(t, world.Project(3, "").With(tc.main).With(world.Files{
				world.ConfigPath: world.StartedBy(tc.command, "") + world.ShadowPolicy,
			}))
			wantLostBaseline(t, w.Open(tc.change).CI())
		})
	}
}

func TestALiveBaselineStillExcusesAFailure(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(40, world.ShadowPolicy).With(world.Breaking("r2")))
	w.Open(w.Harmless()).CI().WantExit(1, `"already_failing"`, "shadow_mode_cap")
}

func TestAFixForADroppedConnectionPasses(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy).With(world.Files{"routes/r2.json": `{"drop": true}`}))
	w.Open(world.Files{"routes/r2.json": "{}"}).CI().Want("REVIEW shadow_mode_cap")
}

func TestALostBaselineIsNotKeptAgainstTheChange(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	name := rand.Text()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy).With(world.Files{"exit-switch": name}))
	p := w.Open(world.Files{"src/own.txt": "the change's"})
	world.WriteFiles(t, filepath.Dir(world.ServicePath()), world.Files{name: "src/own.txt"})
	wantLostBaseline(t, p.CI())
	world.WriteFiles(t, filepath.Dir(world.ServicePath()), world.Files{name: "routes"})
	p.CI().Want("REVIEW shadow_mode_cap")
}

func TestABaselineLostDuringTheHoldoutsTellsNothing(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.HiddenWorld(t, world.Project(1, world.ShadowPolicy).With(world.Files{
		"routes/secret.json":                         `{"exit": true, "parrot": true}`,
		"scenarios/api/" + world.Marker + ".lua.age": world.Checks("secret?"+world.Marker, "P0"),
	}), "")
	var reasons []string
	for _, route := range []string{"{}", `{"then": 500}`} {
		outcome := w.Open(world.Files{"routes/secret.json": route}).CI()
		doc := outcome.WantExit(1, "the baseline did not stay up").Want("REVIEW eval_incomplete")
		if text := outcome.String(); doc.Holdouts.State != "withheld" || strings.Contains(text, world.Marker) ||
			strings.Contains(text, "status 1") {
			t.Errorf("too much was told: %s", text)
		}
		reasons = append(reasons, fmt.Sprint(doc.Reasons, doc.Counts, doc.Holdouts))
		w.Run("report", doc.EvalID).WantExit(0, "the baseline did not stay up")
	}
	if reasons[0] != reasons[1] {
		t.Errorf("passing and failing the holdout read differently: %q", reasons)
	}
}

func TestAnExternalBaselineThatIsLostIsAGap(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	serve := func(handler http.HandlerFunc) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL
	}
	breaksR2 := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/r2" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}
	backSoon := func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/r2" {
			panic(http.ErrAbortHandler)
		}
	}
	var gone atomic.Bool
	behindAProxy := func(w http.ResponseWriter, r *http.Request) {
		gone.CompareAndSwap(false, r.URL.Path == "/r2")
		if gone.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
	}
	config := world.NoCoverage + "[deploy]\nbackend = 'external'\nhealth_check = '/health'\n" + world.ShadowPolicy
	w := world.NewWorld(t, world.Project(2, "").With(world.Files{world.ConfigPath: config}))
	judge := func(baseline http.HandlerFunc) world.Outcome {
		return w.Open(w.Harmless()).CI("--pr-endpoint", serve(breaksR2), "--baseline-endpoint", serve(baseline))
	}
	judge(breaksR2).WantExit(1, `"already_failing"`)
	wantLostBaseline(t, judge(backSoon))
	wantLostBaseline(t, judge(behindAProxy))
}
