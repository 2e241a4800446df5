package trust

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestASweepInTheWrongCloneBindsNothing(t *testing.T) {
	t.Parallel()
	w := e2e.TrustedWorld(t, "")
	w.Sibling("acme/other", e2e.Project(1, e2e.ShadowPolicy))
	w.Env["GITHUB_TOKEN"] = "twin-maintainer"
	w.WantNoWrites(func() { w.Run("sweep", "acme/other").WantExit(3, "this clone's origin is acme/api, not acme/other") })
	w.Open(w.Harmless()).CI().Want("ALLOW")
}
