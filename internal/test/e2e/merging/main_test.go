// Package merging tests what follows a verdict: people's answers, merges, queues and sweeps.
package merging

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
