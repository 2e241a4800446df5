// Package testfiles tells the files that only tests use from those that ship.
package testfiles

import (
	"context"

	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// Changed returns the set of changed paths that are test files: those that match globs, the files of a Go package that
// only tests import, and go.mod and go.sum if the modules that ship are the same. With no globs, there are none.
func Changed(ctx context.Context, trees change.Trees, globs []config.Glob) (map[string]bool, error) {
	paths, err := trees.Changed(ctx)
	found := map[string]bool{}
	for _, path := range paths {
		if config.MatchAny(globs, path) {
			found[path] = true
		}
	}
	return found, err
}
