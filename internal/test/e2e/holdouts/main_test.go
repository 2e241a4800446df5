// Package holdouts tests that hidden scenarios stay hidden, and that a change stays in its sandbox.
package holdouts

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
