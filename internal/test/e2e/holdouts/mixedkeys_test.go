package holdouts

import (
	"fmt"
	"testing"

	"filippo.io/age"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestKeysAddRefusesAnotherKindOfKey(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.HiddenWorld(t, world.Project(1, world.ShadowPolicy), "")
	before := world.ReadFile(w.Clone, world.ConfigPath)
	w.Run("keys", "add", "ada", world.Must(age.GenerateHybridIdentity()).Recipient().String()).WantExit(3, "post-quantum", "age-keygen")
	if world.ReadFile(w.Clone, world.ConfigPath) != before {
		t.Error("the config was changed")
	}
	w.Run("keys", "add", "ada", world.Must(age.GenerateX25519Identity()).Recipient().String()).WantExit(0)
}

func TestAStoredMixOfKeysOpensAndCanBeMended(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.HiddenWorld(t, world.Project(1, world.ShadowPolicy), "")
	mixed := world.Files{world.ConfigPath: world.ReadFile(w.Clone, world.ConfigPath) + fmt.Sprintf("ada = %q\nbob = %q\n",
		world.Must(age.GenerateHybridIdentity()).Recipient(), world.Must(age.GenerateHybridIdentity()).Recipient())}
	w.Land(mixed)
	w.Open(w.Harmless()).CI().Want("REVIEW shadow_mode_cap")

	world.WriteFiles(t, w.Clone, mixed.With(world.Files{"scenarios/api/hidden.lua": world.Checks("r1", "P1")}))
	w.Run("doctor").WantExit(1, "ada has a post-quantum key", "age-keygen")
	w.Run("scenario", "seal", "scenarios/api/hidden.lua").WantExit(3, "post-quantum", "age-keygen")
	w.Run("keys", "remove", "ada").WantExit(0)
	w.Run("keys", "remove", "bob").WantExit(0)
	w.Run("scenario", "seal", "scenarios/api/hidden.lua").WantExit(0)
}
