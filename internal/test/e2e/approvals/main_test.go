// Package approvals tests whose word turns a status green, and for which findings.
package approvals

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
