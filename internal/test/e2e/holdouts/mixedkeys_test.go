package holdouts

import (
	"fmt"
	"testing"

	"filippo.io/age"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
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

func TestAStoredMixOfKeysOpensAndCanBeMended(t *testing.T) {
	t.Parallel()
	w := e2e.HiddenWorld(t, e2e.Project(1, e2e.ShadowPolicy), "")
	mixed := e2e.Files{e2e.ConfigPath: e2e.ReadFile(w.Clone, e2e.ConfigPath) + fmt.Sprintf("ada = %q\nbob = %q\n",
		e2e.Must(age.GenerateHybridIdentity()).Recipient(), e2e.Must(age.GenerateHybridIdentity()).Recipient())}
	w.Land(mixed)
	w.Open(w.Harmless()).CI().Want("REVIEW shadow_mode_cap")

	e2e.WriteFiles(t, w.Clone, mixed.With(e2e.Files{"scenarios/api/hidden.lua": e2e.Checks("r1", "P1")}))
	w.Run("doctor").WantExit(1, "ada has a post-quantum key", "age-keygen")
	w.Run("scenario", "seal", "scenarios/api/hidden.lua").WantExit(3, "post-quantum", "age-keygen")
	w.Run("keys", "remove", "ada").WantExit(0)
	w.Run("keys", "remove", "bob").WantExit(0)
	w.Run("scenario", "seal", "scenarios/api/hidden.lua").WantExit(0)
}
