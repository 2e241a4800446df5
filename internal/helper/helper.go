// Package helper is the entry to the processes that a gate starts from its own
// executable: the sandbox's supervisor, and the runner.
package helper

import (
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/runner"
	"github.com/sigil-ci/sigil-ci/internal/sandbox"
)

// Run runs the helper that the arguments name, and reports whether they name one.
func Run(args []string) (exit int, ran bool) {
	switch {
	case len(args) > 0 && args[0] == sandbox.Subcommand:
		return sandbox.Main(args[1:]), true
	case len(args) > 0 && args[0] == eval.RunnerCommand:
		return runner.Main(args[1:]...), true
	}
	return 0, false
}
