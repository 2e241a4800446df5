package e2e

import (
	"context"
	"fmt"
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
	// sigilPath is the built command, and servicePath the built testdata/service.
	sigilPath, servicePath string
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

func runWithBinaries(m *testing.M) int {
	dir := must(os.MkdirTemp("", "e2e-bin-"))
	defer os.RemoveAll(dir)
	// Tests that act as an ordinary user must reach the programs too.
	if err := os.Chmod(dir, 0o755); err != nil {
		panic(err)
	}
	sigilPath, servicePath = filepath.Join(dir, "gate", "sigil-ci"), filepath.Join(dir, "subject", "service")
	for target, source := range map[string]string{sigilPath: "../../cmd/sigil-ci", servicePath: "./testdata/service"} {
		build := exec.Command("go", "build", "-o", target, source)
		if target == servicePath {
			build.Env = append(os.Environ(), "CGO_ENABLED=0") // so that it also runs in an empty image
		}
		if out, err := build.CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "build %s: %v\n%s", source, err, out)
			return 1
		}
	}
	noSandbox = sandbox.Probe(context.Background())
	return m.Run()
}

func needSandbox(t *testing.T) {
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
