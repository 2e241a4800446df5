package world

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// Command runs sigil-ci in a world's clone, with its Env and on its clock.
type Command func(w *World, args ...string) Outcome

// Main sets these before any test starts.
var (
	command  Command
	programs string
)

// Main is the TestMain of a package whose tests need a built program or [World.Run]. run may be nil if none calls Run.
// Some slow tests keep time, so for them the timed programs are built first.
func Main(m *testing.M, run Command, timed ...func() string) {
	command = run
	programs = Must(os.MkdirTemp("", "e2e-bin-"))
	defer os.RemoveAll(programs)
	// Tests that act as an ordinary user must reach the programs too.
	if err := os.Chmod(programs, 0o755); err != nil {
		panic(err)
	}
	if !need.Quick() {
		for _, build := range timed {
			build()
		}
	}
	m.Run()
}

// Run runs sigil-ci in the way that Main was given.
func (w *World) Run(args ...string) Outcome {
	w.T.Helper()
	if command == nil {
		w.T.Fatal("TestMain gave world.Main no command")
	}
	return command(w, args...)
}

// Program returns a function that gives the path of one of the project's main packages, built on first use.
// Each is alone in its folder, which a sandbox can then be shown.
func Program(source string) func() string {
	return sync.OnceValue(func() string {
		if programs == "" {
			panic("TestMain must call world.Main before " + source + " can be built")
		}
		name := filepath.Base(source)
		dir := filepath.Join(programs, name)
		if err := os.Mkdir(dir, 0o755); err != nil {
			panic(err)
		}
		// go run keeps what it has linked in the build cache, and go build does not. Here cp takes the place of the run.
		build := exec.Command("go", "run", "-exec", "cp", source, dir)
		build.Dir = ProjectRoot
		build.Env = append(os.Environ(), "CGO_ENABLED=0") // as released, and so that the service runs in an empty image
		if out, err := build.CombinedOutput(); err != nil {
			panic(fmt.Sprintf("build %s: %v\n%s", source, err, out))
		}
		return filepath.Join(dir, name)
	})
}

// ServicePath returns the service that most tests gate.
var ServicePath = Program("./internal/test/world/testdata/service")

// NoSandbox says why bubblewrap cannot be used here, if it cannot.
var NoSandbox = sync.OnceValue(func() error { return sandbox.Probe(context.Background()) })

// NeedSandbox skips the test where bubblewrap cannot be used.
func NeedSandbox(t testing.TB) {
	t.Helper()
	if err := NoSandbox(); err != nil {
		need.Skip(t, "there is no sandbox: "+err.Error())
	}
}
