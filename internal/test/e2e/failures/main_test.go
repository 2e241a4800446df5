// Package failures tests how crashes, cold starts and flakes are judged.
package failures

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
