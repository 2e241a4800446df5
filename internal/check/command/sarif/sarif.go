// Package sarif reads the reports of scanners.
package sarif

import (
	"errors"

	"github.com/sigil-ci/sigil-ci/internal/check/reportpath"
)

// Result is one error or warning.
type Result struct {
	Rule, Message string
	// File is a path in the tree if the report's could be found there, and else as the report has it. It is "" if there is none.
	File          string
	Line, EndLine int
}

// Read returns the errors and warnings in some reports, by name. It reads no snippet.
func Read(reports map[string][]byte, tree *reportpath.Tree) ([]Result, error) {
	return nil, errors.ErrUnsupported
}
