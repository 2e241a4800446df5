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

// start is one way to start the binary. A child that is given no work says so and ends, as soon as it has started.
type start struct {
	args []string
	says string
}

var (
	versionStart = start{[]string{"--version"}, "sigil-ci version"}
	runnerStart  = start{[]string{"__runner"}, "the runner is started by sigil-ci itself"}
	sandboxStart = start{[]string{"__sandbox"}, "is run by the gate itself"}
	relayStart   = start{[]string{"__relay", "socket", "no-port"}, `parsing "no-port"`}
	regoStart    = start{[]string{"__rego"}, "is run by the gate itself"}
)

// startCost is in seconds.
type startCost struct{ wall, cpu float64 }

func (sum *startCost) add(w *world.World, program string, s start) {
	sum.wall += timed(func() {
		running := e2e.StartProgram(w, program, s.args...)
		if out := running.Finish(); !strings.Contains(out.Stdout+out.Stderr, s.says) {
			w.T.Fatalf("%s printed %s%s", program, out.Stdout, out.Stderr)
		}
		sum.cpu += (running.ProcessState.UserTime() + running.ProcessState.SystemTime()).Seconds()
	})
}

// buildReleased builds the released command from the project's history. It does so as [world.Program] does, since how a
// binary was written changes its start by a tenth.
func buildReleased(b *testing.B) string {
	if exec.Command("git", "-C", world.ProjectRoot, "cat-file", "-e", releasedCommit+"^{commit}").Run() != nil {
		b.Skip("this clone lacks the released commit " + releasedCommit)
	}
	build := exec.Command("sh", "-ec", `git -C "$0" archive "$1" | tar -x; CGO_ENABLED=0 go run -exec cp ./cmd/sigil-ci .`,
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
	released := buildReleased(b)
	for _, c := range []struct {
		name          string
		now, released start
	}{
		{"version", versionStart, versionStart},
		{"runner", runnerStart, runnerStart},
		{"sandbox", sandboxStart, sandboxStart},
		{"relay", relayStart, relayStart},
		{"rego", regoStart, runnerStart}, // the released command has no such child
	} {
		b.Run(c.name, func(b *testing.B) {
			w := world.NewWorld(b, world.Files{"unused": ""})
			// The first start may have to read the binary from the disk.
			new(startCost).add(w, released, c.released)
			new(startCost).add(w, e2e.SigilPath(), c.now)
			var before, now startCost
			for b.Loop() {
				before.add(w, released, c.released)
				now.add(w, e2e.SigilPath(), c.now)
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
	for _, args := range [][]string{sandboxStart.args, relayStart.args} {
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
