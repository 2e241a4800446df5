// Package hardening tests the gate's promises under faults and made-up histories, and what releases must keep.
package hardening

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
