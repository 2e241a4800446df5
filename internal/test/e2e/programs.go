package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/cli"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

var (
	// SigilPath is the built command.
	SigilPath string
	// ServicePath is the service that most tests gate, built from testdata.
	ServicePath string
	clockedPath string
	// NoSandbox says why bubblewrap cannot be used here, if it cannot.
	NoSandbox error
)

// Main is the TestMain of each suite.
func Main(m *testing.M) {
	// A gate that runs inside this process starts its helpers from this executable.
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], "__") {
		os.Exit(cli.Main(os.Args[1:]))
	}
	os.Exit(runWithBinaries(m))
}

// builtBinaries names the folder of programs, in a test that another has started.
const builtBinaries = "SIGIL_E2E_BINARIES"

func runWithBinaries(m *testing.M) int {
	dir := os.Getenv(builtBinaries)
	built := dir != ""
	if !built {
		dir = Must(os.MkdirTemp("", "e2e-bin-"))
		defer os.RemoveAll(dir)
	}
	// Tests that act as an ordinary user must reach the programs too.
	if err := os.Chmod(dir, 0o755); err != nil {
		panic(err)
	}
	SigilPath, ServicePath = filepath.Join(dir, "gate", "sigil-ci"), filepath.Join(dir, "subject", "service")
	clockedPath = filepath.Join(dir, "gate", "clocked")
	for target, sources := range map[string][]string{filepath.Dir(SigilPath) + "/": {"./cmd/sigil-ci", "./internal/test/e2e/testdata/clocked"}, ServicePath: {"./internal/test/e2e/testdata/service"}} {
		if built {
			break
		}
		build := exec.Command("go", append([]string{"build", "-ldflags=-s -w", "-o", target}, sources...)...)
		build.Dir = ProjectRoot
		build.Env = append(os.Environ(), "CGO_ENABLED=0") // as released, and so that the service runs in an empty image
		if out, err := build.CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "build %s: %v\n%s", sources, err, out)
			return 1
		}
	}
	NoSandbox = sandbox.Probe(context.Background())
	return m.Run()
}

// NeedSandbox skips the test where bubblewrap cannot be used.
func NeedSandbox(t testing.TB) {
	t.Helper()
	if NoSandbox != nil {
		need.Skip(t, "there is no sandbox: "+NoSandbox.Error())
	}
}

// Offline runs the test again in a network namespace that has only loopback,
// and reports whether this is that run.
func Offline(t *testing.T) bool {
	t.Helper()
	if os.Getenv(builtBinaries) != "" {
		return true
	}
	NeedSandbox(t)
	cmd := exec.CommandContext(t.Context(), "bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", Must(os.Executable()), "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), builtBinaries+"="+filepath.Dir(filepath.Dir(SigilPath)))
	if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name())) {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}
