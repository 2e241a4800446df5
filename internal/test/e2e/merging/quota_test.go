package merging

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// BenchmarkGoalQuota counts the API calls of the built sweep on a workflow's quota, first
// for so many new pull requests, each with its comment, and then with nothing to do.
func BenchmarkGoalQuota(b *testing.B) {
	need.Slow(b)
	for _, open := range []int{20, 300} {
		b.Run(fmt.Sprint(open), func(b *testing.B) {
			for b.Loop() {
				w := world.NewWorld(b, world.Project(1, world.ShadowPolicy+"[ci]\ncomment = true\n"))
				var pulls []*world.Pull
				for range open {
					pulls = append(pulls, w.Open(w.Harmless()))
				}
				w.SetQuota(1000)
				for _, name := range []string{"new", "idle"} {
					calls := w.APICalls(func() { w.Run("sweep").WantExit(0, fmt.Sprint("swept ", open, " pull requests")) })
					b.ReportMetric(float64(len(calls)), "calls-"+name)
					points := 0
					for _, call := range slices.DeleteFunc(calls, func(c world.Call) bool { return c.Path != "/graphql" }) {
						points += call.Cost
					}
					b.ReportMetric(float64(points), "points-"+name)
				}
				for _, p := range pulls {
					if p.Status(p.Head, "sigil/api").State != "failure" || len(p.GateComments()) != 1 {
						b.Fatalf("%s has %+v and %d comments", p.Name(), w.Statuses(p.Head), len(p.GateComments()))
					}
				}
			}
		})
	}
}
