package hardening

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/harden"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// stages are those of a run that merges, each with the progress line or the request that ends it.
var stages = []struct{ name, line, request string }{
	{name: "1 read and prepare", line: "building"}, {name: "2 export and build", line: "waiting for both"},
	{name: "3 start", line: "running"},
	{name: "4 scenarios and teardown", request: "/graphql"}, {name: "5 decide and record", request: "/statuses/"},
	{name: "6 publish and merge", request: "/merge"},
}

// TestEachStageIsTimed checks that the stages come in their order. It sets no limit on their times.
func TestEachStageIsTimed(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	plan, findings := planned(t, harden.Plan{Cases: 1})
	w := world.NewWorld(t, world.Project(50, world.AutoPolicy+world.MergingTables))
	w.SeedTrust(w.Identity)
	seconds := map[string][]float64{}
	for i := 0; i < plan.Cases && time.Now().Before(plan.Deadline); i++ {
		p := w.Open(w.Harmless())
		var mu sync.Mutex
		next, last := 0, time.Now()
		passed := func(line, request string) {
			mu.Lock()
			defer mu.Unlock()
			if next < len(stages) && stages[next].line == line && strings.Contains(request, stages[next].request) {
				seconds[stages[next].name], last = append(seconds[stages[next].name], time.Since(last).Seconds()), time.Now()
				next++
			}
		}
		hook := func(r *http.Request) { passed("", r.URL.Path) }
		w.Before.Store(&hook)
		run := e2e.StartHeard(w, func(text string) {
			for _, stage := range stages[:3] {
				if strings.Contains(text, stage.line) {
					passed(stage.line, "")
				}
			}
		}, e2e.SigilPath(), "ci", p.Name(), "--format", "json")
		doc := run.Finish().Want("ALLOW")
		w.Before.Store(nil)
		if len(seconds[stages[len(stages)-1].name]) != i+1 {
			t.Fatalf("not every stage came: %v", seconds)
		}
		findings.Complete(fmt.Sprint(i), []string{world.Summary(doc), string(doc.Merge.Action)})
	}
	for name, all := range seconds {
		findings.Seconds[name] = slices.Sorted(slices.Values(all))[len(all)/2]
	}
}
