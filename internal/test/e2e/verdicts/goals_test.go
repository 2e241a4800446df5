package verdicts

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func timed(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds()
}

func manyFiles(n int, version string) world.Files {
	tree := world.Files{}
	for i := range n {
		tree[fmt.Sprintf("src/%d/file%d.txt", i/50, i)] = strings.Repeat(fmt.Sprintln("line", i, version), 100)
	}
	return tree
}

// BenchmarkGoalTenfold reports how much longer ten times the work takes.
func BenchmarkGoalTenfold(b *testing.B) {
	need.Slow(b)
	for _, c := range []struct {
		name    string
		small   int
		seconds func(b *testing.B, n int) float64
	}{
		{"scenarios", 200, func(b *testing.B, n int) float64 {
			w := world.NewWorld(b, world.Project(n, world.ShadowPolicy))
			p := w.Open(w.Harmless())
			return timed(func() {
				run := e2e.Start(w, "ci", p.Name(), "--format", "json")
				b.ReportMetric(run.PeakMegabytes(), "MB-gate-and-runner")
				run.Finish().Want("REVIEW shadow_mode_cap")
			})
		}},
		{"changed-files", 500, func(b *testing.B, n int) float64 {
			p := world.NewWorld(b, world.Project(1, world.ShadowPolicy)).Open(manyFiles(n, "new"))
			return timed(func() { p.CI().Want("REVIEW shadow_mode_cap") })
		}},
		{"open-pulls", 10, func(b *testing.B, n int) float64 {
			w := world.NewWorld(b, world.Project(1, world.ShadowPolicy))
			for range n {
				w.Open(w.Harmless())
			}
			sweep := func() { w.Run("sweep").WantExit(0, fmt.Sprint("swept ", n, " pull requests")) }
			defer func() { b.ReportMetric(timed(sweep), "s/idle-sweep") }()
			return timed(sweep)
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				small, large := c.seconds(b, c.small), c.seconds(b, 10*c.small)
				b.ReportMetric(large/small, "x-time")
				b.ReportMetric(large, "s/large")
			}
		})
	}
}

// BenchmarkGoalLedgerGrowth packs the ledger after real clean evals, of 50 scenarios and a holdout.
func BenchmarkGoalLedgerGrowth(b *testing.B) {
	need.Slow(b)
	const evals = 50
	for b.Loop() {
		w := world.HiddenWorld(b, world.WithHoldout(world.Project(50, world.ShadowPolicy)), "")
		for range evals {
			w.Open(w.Harmless()).CI().Want("REVIEW shadow_mode_cap")
		}
		pack := w.GitInput(w.Desk, w.Tip(world.LedgerBranch)+"\n", "pack-objects",
			"--revs", "--stdout", "--no-reuse-delta", "--delta-base-offset")
		b.ReportMetric(float64(len(pack))/evals, "packed-B/eval")
	}
}
