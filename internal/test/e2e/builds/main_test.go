// Package verdicts tests how a change is run and decided, on each backend and with bad input.
package builds

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
