// Package action tests the Action and the workflows, on their own and under stock tools.
package action

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
