// Package onboarding tests what a newcomer meets: installing, init, the examples, the manual and the author's tools.
package onboarding

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
