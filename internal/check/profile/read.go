package profile

import (
	"errors"

	"github.com/sigil-ci/sigil-ci/internal/check/reportpath"
)

// Read reads LCOV, Cobertura, JaCoCo and Go profiles, by their paths in the tree.
func Read(reports map[string][]byte, tree *reportpath.Tree) (Profile, error) {
	return nil, errors.ErrUnsupported
}
