// Package helper is the entry to the runner, which a gate starts from its own
// executable. The sandbox's supervisor and the relay need none: they start in init.
package helper

import (
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/runner"
)

// Run runs the helper that the arguments name, and reports whether they name one.
func Run(args []string) (exit int, ran bool) {
	if len(args) > 0 && args[0] == eval.RunnerCommand {
		return runner.Main(args[1:]...), true
	}
	return 0, false
}
