package verdicts

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

var plainClientPath = world.Program("./internal/test/e2e/verdicts/testdata/plainclient")

const requestsInScenario = 5

// orderScenarios returns a folder of scenarios that each ask for an order.
func orderScenarios(count int) world.Files {
	const request = `reply = sigil.get("/order")
expect(reply.status == 200)
expect(reply.json.id == 7)
`
	tree := world.Files{}
	for i := range count {
		path := fmt.Sprintf("suite/group%d/order%d.lua", i/100, i)
		tree[path] = world.ScenarioOf("local reply\n" + strings.Repeat(request, requestsInScenario))
	}
	return tree
}

// serveOrders starts a service that does no work, and counts its requests.
func serveOrders(t testing.TB) (url string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"id":7,"name":"order"}`)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

// BenchmarkGoalRunCommand reports how many times longer run takes on 2,000 scenarios than a Go program that sends the same
// requests, also one at a time: one that connects for each, as run does, and one that keeps its connection.
func BenchmarkGoalRunCommand(b *testing.B) {
	need.Slow(b)
	const scenarios, requests = 2000, 2000 * requestsInScenario
	w := world.NewWorld(b, world.Files{"unused": ""})
	// With no lib and no repository above them, the search for helpers goes as far as it can.
	folder := b.TempDir()
	world.WriteFiles(b, folder, orderScenarios(scenarios))
	url, served := serveOrders(b)
	seconds := func(program string, args ...string) float64 {
		took := timed(func() { e2e.StartProgram(w, program, args...).Finish().WantExit(0) })
		if got := served.Swap(0); got != requests {
			b.Fatalf("%s sent %d requests, want %d", program, got, requests)
		}
		return took
	}
	var run, connecting, keeping float64
	for b.Loop() {
		run += seconds(e2e.SigilPath(), "run", folder, "--endpoint", url)
		connecting += seconds(plainClientPath(), "-requests", strconv.Itoa(requests), url)
		keeping += seconds(plainClientPath(), "-requests", strconv.Itoa(requests), "-keep", url)
	}
	b.ReportMetric(run/connecting, "x-plain")
	b.ReportMetric(run/keeping, "x-kept")
	b.ReportMetric(run/float64(b.N), "s/run")
}

func TestRunOnManyScenariosShowsOnlyWhatNeedsReading(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Files{"unused": ""})
	world.WriteFiles(t, w.Clone, orderScenarios(298).With(world.Files{
		"suite/fails.lua": `return { priority = "P1", run = function() expect(1 == 2, "one is not two") end }`,
		"suite/logs.lua":  `return { priority = "P1", run = function() sigil.log("a remark") end }`,
	}))
	url, _ := serveOrders(t)
	text := w.Run("run", "suite", "--endpoint", url).WantExit(1, "one is not two", "a remark", "299 of 300 scenarios passed")
	if strings.Contains(text.Stdout, "group") || strings.Count(text.Stderr, "\n") > 3 {
		t.Errorf("it printed\n%s\nand logged\n%s", text.Stdout, text.Stderr)
	}
	if all := w.Run("run", "suite", "--endpoint", url, "--json").WantExit(1); strings.Count(all.Stdout, `"status":"passed"`) != 299 {
		t.Errorf("the JSON does not list all that passed:\n%.2000s", all.Stdout)
	}
}
