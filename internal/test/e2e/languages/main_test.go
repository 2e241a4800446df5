// Package languages tests the team's own tests and coverage, with each language's real tools.
package languages

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
