// Package e2e runs the built sigil-ci command as its users do, in a world from package world.
//
// The tests are in the suites below this folder. Go gives a package ten minutes,
// so split a suite before it takes half of that on two cores.
package e2e

import (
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
	world.Main(m, func(w *world.World, args ...string) world.Outcome {
		w.T.Helper()
		return Start(w, args...).Finish()
	})
}
