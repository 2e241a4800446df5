package languages

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// BenchmarkGoalMutation edits four lines in each of two modules. It compares the mutation check with running the build line
// and every test once for each of its mutants, with warm caches and with no rerun to rule out a flaky test.
// The slow tests count more primes, so that starting a runner is less of their time.
func BenchmarkGoalMutation(b *testing.B) {
	slower := strings.NewReplacer("200000", "600000", "17984", "49098", "20000", "60000", "2262", "6057")
	for _, w := range workloads {
		b.Run(w.folder+"/quick", w.benchmarkMutation)
		w.oneTest = slower.Replace(w.oneTest)
		b.Run(w.folder+"/slow", w.benchmarkMutation)
	}
}

func (w workload) benchmarkMutation(b *testing.B) {
	need.Slow(b)
	need.Program(b, w.program)
	p := newProject(b, w.folder, w.mutatedLibrary(""), w.files())
	var edits []edit
	for _, module := range []int{3, 6} {
		file := fmt.Sprintf(w.file, module)
		edits = append(edits, edit{file, "1 + 0", "0 + 1 * 1"}, edit{file, "% d ==", "% d - 0 =="},
			edit{file, "return count", "return count * 1"}, edit{file, "<= n", "<= n * 1"})
	}
	var seconds float64
	mutants := 0
	for b.Loop() {
		pull, _ := p.open(b, edits...)
		doc := pull.CI().Docs()[0]
		i := slices.IndexFunc(doc.Checks, func(c decide.Check) bool { return c.Name == "mutation" })
		seconds, mutants = seconds+*doc.Checks[i].Seconds, mutants+doc.Mutation.Mutants
	}
	naive := w.timeOfEverything(b, p.files).Seconds()
	b.ReportMetric(naive*float64(mutants)/seconds, "x-faster")
	b.ReportMetric(float64(mutants)/float64(b.N), "mutants")
	b.ReportMetric(naive, "s/naive")
}

// timeOfEverything is the mean time to build and to run every test after a new edit, which has to be compiled as a mutant has.
func (w workload) timeOfEverything(b *testing.B, files world.Files) time.Duration {
	const runs = 3
	dir, env, file := b.TempDir(), world.Files{"HOME": b.TempDir()}, fmt.Sprintf(w.file, 3)
	var total time.Duration
	for run := range runs + 1 {
		world.WriteFiles(b, dir, files.With(world.Files{file: strings.Replace(files[file], "1 + 0", fmt.Sprintf("1 + 0*%d", run), 1)}))
		began := time.Now()
		if w.build != nil {
			e2e.RunProgram(b, dir, env, "go", "build", "-o", "server", ".")
		}
		e2e.RunProgram(b, dir, env, strings.Fields(w.bare)...)
		if run > 0 { // the first fills the caches
			total += time.Since(began)
		}
	}
	return total / runs
}
