// Package waiting tests what an allowed pull request waits for, and that it merges once that is lifted.
package waiting

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
