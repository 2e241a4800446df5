package trust

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestASweepInTheWrongCloneBindsNothing(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, "")
	w.Sibling("acme/other", world.Project(1, world.ShadowPolicy))
	w.Env["GITHUB_TOKEN"] = "twin-maintainer"
	w.WantNoWrites(func() { w.Run("sweep", "acme/other").WantExit(3, "this clone's origin is acme/api, not acme/other") })
	w.Open(w.Harmless()).CI().Want("ALLOW")
}
