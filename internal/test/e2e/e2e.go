// Package e2e runs the built sigil-ci command as its users do, in a world from package world.
//
// The tests are in the suites below this folder. All but those of loop begin with need.Slow.
// Go gives a package ten minutes, so split a suite before it takes half of that on two cores.
package e2e

import (
	"io/fs"
	"path/filepath"
	"sync"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

var (
	// SigilPath returns the built command.
	SigilPath   = world.Program("./cmd/sigil-ci")
	clockedPath = world.Program("./internal/test/e2e/testdata/clocked")
)

// Main is the TestMain of each suite.
func Main(m *testing.M) {
	world.Main(m, run, SigilPath, clockedPath, world.ServicePath)
}

func run(w *world.World, args ...string) world.Outcome {
	w.T.Helper()
	return Start(w, args...).Finish()
}

// readSources keeps go test from reusing a suite's result after the product has changed. The suites do not import
// the product, but go test also watches the folders that a test reads.
var readSources = sync.OnceValue(func() error {
	return filepath.WalkDir(world.ProjectRoot, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return filepath.SkipDir
		}
		return err
	})
})
