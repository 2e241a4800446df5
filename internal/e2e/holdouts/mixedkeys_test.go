package holdouts

import (
	"testing"

	"filippo.io/age"

	"github.com/sigil-ci/sigil-ci/internal/e2e"
)

func TestKeysAddRefusesAnotherKindOfKey(t *testing.T) {
	t.Parallel()
	w := e2e.HiddenWorld(t, e2e.Project(1, e2e.ShadowPolicy), "")
	before := e2e.ReadFile(w.Clone, e2e.ConfigPath)
	w.Run("keys", "add", "ada", e2e.Must(age.GenerateHybridIdentity()).Recipient().String()).WantExit(3, "post-quantum", "age-keygen")
	if e2e.ReadFile(w.Clone, e2e.ConfigPath) != before {
		t.Error("the config was changed")
	}
	w.Run("keys", "add", "ada", e2e.Must(age.GenerateX25519Identity()).Recipient().String()).WantExit(0)
}
