package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/cli"
	"github.com/sigil-ci/sigil-ci/internal/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/testkit/need"
)

var (
	// sigilPath is the built command. The other two are built from testdata.
	sigilPath, clockedPath, servicePath string
	// noSandbox says why bubblewrap cannot be used here, if it cannot.
	noSandbox error
)

func TestMain(m *testing.M) {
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
		dir = must(os.MkdirTemp("", "e2e-bin-"))
		defer os.RemoveAll(dir)
	}
	// Tests that act as an ordinary user must reach the programs too.
	if err := os.Chmod(dir, 0o755); err != nil {
		panic(err)
	}
	sigilPath, servicePath = filepath.Join(dir, "gate", "sigil-ci"), filepath.Join(dir, "subject", "service")
	clockedPath = filepath.Join(dir, "gate", "clocked")
	for target, sources := range map[string][]string{filepath.Dir(sigilPath) + "/": {"../../cmd/sigil-ci", "./testdata/clocked"}, servicePath: {"./testdata/service"}} {
		if built {
			break
		}
		build := exec.Command("go", append([]string{"build", "-ldflags=-s -w", "-o", target}, sources...)...)
		build.Env = append(os.Environ(), "CGO_ENABLED=0") // as released, and so that the service runs in an empty image
		if out, err := build.CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "build %s: %v\n%s", sources, err, out)
			return 1
		}
	}
	noSandbox = sandbox.Probe(context.Background())
	return m.Run()
}

func needSandbox(t testing.TB) {
	t.Helper()
	if noSandbox != nil {
		need.Skip(t, "there is no sandbox: "+noSandbox.Error())
	}
}

// must is for set-up that has no reason to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// writeFiles writes a tree below dir. A file that starts with #! is executable.
func writeFiles(t testing.TB, dir string, tree files) {
	t.Helper()
	for name, content := range tree {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), map[bool]os.FileMode{true: 0o755, false: 0o644}[strings.HasPrefix(content, "#!")])); err != nil {
			t.Fatal(err)
		}
	}
}

func readFile(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

func globIn(dir, pattern string) []string { return must(filepath.Glob(filepath.Join(dir, pattern))) }

// freePort returns one that was free a moment ago.
func freePort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}
