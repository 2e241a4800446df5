// Package loop takes the built command once through the main loop. It is the only suite that runs without SIGIL_TEST_SLOW=1,
// so keep it small.
package loop

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
