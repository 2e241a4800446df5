// Package inprocess runs a world's commands inside the test, where they need no build and the race detector sees them.
package inprocess

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/cli"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// Main is a TestMain, after which World.Run and Pull.CI use Run.
func Main(m *testing.M) {
	// A gate that runs inside this process starts its helpers from this executable.
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], "__") {
		os.Exit(cli.Main(os.Args[1:]))
	}
	world.Main(m, Run)
}

// Run runs the command in the world's clone, with its Env and on its clock.
func Run(w *world.World, args ...string) world.Outcome {
	var stdout, stderr bytes.Buffer
	exit := cli.Run(w.T.Context(), cli.Process{
		Args: args, Dir: w.Clone, Stdout: &stdout, Stderr: &stderr, Now: w.Now, LookupEnv: w.LookupEnv,
	})
	return world.Outcome{T: w.T, Exit: exit, Stdout: stdout.String(), Stderr: stderr.String()}
}
