package verdicts

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// readers are ways for a scenario to use res, a reply of count items.
var readers = []struct {
	name   string
	runs   int
	script string
}{
	{"status", 12, `expect(res.status == 200)`},
	{"one-item", 12, `expect(#res.json.items == count and res.json.items[count].id == 1)`},
	{"every-item", 3, `local sum = 0 for _, item in ipairs(res.json.items) do sum = sum + item.id end expect(sum == count)`},
}

// judgeLargeReply has both sides answer with so many megabytes of tiny objects, and returns the gate's peak memory.
func judgeLargeReply(t testing.TB, megabytes, runs int, script string) float64 {
	const item = `{"id":1}`
	count := megabytes * 1e6 / len(item+",")
	body := []byte(`{"items":[` + strings.Repeat(item+",", count-1) + item + `]}`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/items" {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(body)
		}
	}))
	defer server.Close()
	const slowScenario = `return { priority = "P0", budget = { max_seconds = 120 }, run = function()
		local res, count = sigil.get("/items"), %d
		%s
	end }`
	w := world.NewWorld(t, world.Files{
		world.ConfigPath:          world.ExternalConfig + fmt.Sprintf("[eval]\nruns_per_scenario = %d\n", runs),
		"scenarios/api/items.lua": fmt.Sprintf(slowScenario, count, script),
	})
	p := w.Open(w.Harmless())
	run := e2e.Start(w, "ci", p.Name(), "--format", "json", "--pr-endpoint", server.URL, "--baseline-endpoint", server.URL)
	peak := run.PeakMegabytes()
	run.Finish().Want("REVIEW shadow_mode_cap")
	return peak
}

func TestALargeJSONReplyGetsAVerdict(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for _, reader := range readers {
		t.Run(reader.name, func(t *testing.T) { judgeLargeReply(t, 30, reader.runs, reader.script) })
	}
}

// BenchmarkGoalLargeReply reports how much more memory ten times the reply takes.
func BenchmarkGoalLargeReply(b *testing.B) {
	need.Slow(b)
	for _, reader := range readers {
		b.Run(reader.name, func(b *testing.B) {
			for b.Loop() {
				small, large := judgeLargeReply(b, 3, reader.runs, reader.script), judgeLargeReply(b, 30, reader.runs, reader.script)
				b.ReportMetric(large/small, "x-memory")
				b.ReportMetric(large, "MB-gate-and-runner")
			}
		})
	}
}
