package verdicts

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const releasedCommit = "6650a0b"

// starts are the ways in which the binary is started. A child that is given no work says so and ends, as soon as it has started.
var starts = []struct {
	name string
	args []string
	says string
}{
	{"version", []string{"--version"}, "sigil-ci version"},
	{"runner", []string{"__runner"}, "the runner is started by sigil-ci itself"},
	{"sandbox", []string{"__sandbox"}, "is run by the gate itself"},
	{"relay", []string{"__relay", "socket", "no-port"}, `parsing "no-port"`},
	{"rego", []string{"__rego"}, "is run by the gate itself"},
}

// buildReleased builds the released command from the project's history.
func buildReleased(b *testing.B) string {
	if exec.Command("git", "-C", world.ProjectRoot, "cat-file", "-e", releasedCommit+"^{commit}").Run() != nil {
		b.Skip("this clone lacks the released commit " + releasedCommit)
	}
	build := exec.Command("sh", "-ec", `git -C "$0" archive "$1" | tar -x; CGO_ENABLED=0 go build -o sigil-ci ./cmd/sigil-ci`,
		world.ProjectRoot, releasedCommit)
	build.Dir = b.TempDir()
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("build %s: %v\n%s", releasedCommit, err, out)
	}
	return filepath.Join(build.Dir, "sigil-ci")
}

// BenchmarkGoalStart reports how long the binary takes to start, as a part of what the released one takes.
func BenchmarkGoalStart(b *testing.B) {
	need.Slow(b)
	released, w := buildReleased(b), world.NewWorld(b, world.Files{"unused": ""})
	for _, start := range starts {
		b.Run(start.name, func(b *testing.B) {
			type cost struct{ wall, cpu float64 }
			add := func(sum *cost, program string) {
				sum.wall += timed(func() {
					running := e2e.StartProgram(w, program, start.args...)
					if out := running.Finish(); !strings.Contains(out.Stdout+out.Stderr, start.says) {
						b.Fatalf("%s printed %s%s", program, out.Stdout, out.Stderr)
					}
					sum.cpu += (running.ProcessState.UserTime() + running.ProcessState.SystemTime()).Seconds()
				})
			}
			// The first start may have to read the binary from the disk.
			add(new(cost), released)
			add(new(cost), e2e.SigilPath())
			var before, now cost
			for b.Loop() {
				add(&before, released)
				add(&now, e2e.SigilPath())
			}
			b.ReportMetric(now.wall/before.wall, "x-released")
			b.ReportMetric(now.cpu/before.cpu, "x-released-cpu")
			b.ReportMetric(1000*now.wall/float64(b.N), "ms/start")
		})
	}
}

// traceOfStart returns what the Go runtime says of its initialisers and collections.
func traceOfStart(t *testing.T, args ...string) string {
	w := world.NewWorld(t, world.Files{"unused": ""})
	w.Env["GODEBUG"] = "inittrace=1,gctrace=1"
	return w.Run(args...).Stderr
}

func TestAShortCommandCollectsNoGarbage(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	if trace := traceOfStart(t, "--version"); !strings.Contains(trace, "init net/http @") || strings.Contains(trace, "gc 1 @") {
		t.Errorf("want initialisers and no collection in\n%s", trace)
	}
}

// They run from their packages' initialisers, which Go reaches early only as long as those import little.
func TestTheSupervisorAndTheRelayStartBeforeTheLargeLibraries(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	whole := traceOfStart(t, "--version")
	for _, args := range [][]string{{"__sandbox"}, {"__relay", "socket", "no-port"}} {
		trace := traceOfStart(t, args...)
		for _, library := range []string{"init net/http @", "init github.com/santhosh-tekuri/jsonschema/"} {
			if !strings.Contains(whole, library) || strings.Contains(trace, library) {
				t.Errorf("want %q in the start of a command, and not in that of %s", library, args[0])
			}
		}
		if !strings.Contains(trace, "internal/base/crash @") {
			t.Errorf("%s starts before core dumps are turned off", args[0])
		}
	}
}
