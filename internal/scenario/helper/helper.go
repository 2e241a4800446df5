// Package helper is the entry to the runner, which a gate starts from its own
// executable. The sandbox's supervisor, the relay and Rego's process need none: they start in init.
package helper

import (
	"runtime/debug"

	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
)

// Run runs the helper that the arguments name, and reports whether they name one.
func Run(args []string) (exit int, ran bool) {
	if len(args) > 0 && args[0] == eval.RunnerCommand {
		// Only the gate reads its exit status, and reports the first line of a crash that ends in one.
		debug.SetTraceback("single")
		return runner.Main(args[1:]...), true
	}
	return 0, false
}
