// Package replies tests the response diff on real services in three languages.
package replies

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
