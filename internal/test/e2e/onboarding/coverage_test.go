package onboarding

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/cli/strength"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func decoded[T any](o world.Outcome) (value T) {
	o.T.Helper()
	if err := json.Unmarshal([]byte(o.Stdout), &value); err != nil {
		o.T.Fatalf("%v in %s", err, o)
	}
	return value
}

func TestTheResponseDiffFindsChangesAndNoNoise(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.CoarseSuite)
	changes := func(a world.Alteration) []result.Change {
		o := w.Run("eval", "HEAD", "--format", "json", "--pr-endpoint", world.StartShop(t, a),
			"--baseline-endpoint", world.StartShop(t, world.Alteration{}))
		return decoded[report.Document](o.WantExit(0)).ResponseChanges
	}
	for range 50 {
		if found := changes(world.Alteration{}); len(found) > 0 {
			t.Errorf("nothing changed, and it reports %+v", found)
		}
	}
	seeded, reported := world.ShopAlterations(), 0
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(seeded), func(a, b int) { seeded[a], seeded[b] = seeded[b], seeded[a] })
	if !need.Full() {
		seeded = seeded[:30]
	}
	for _, a := range seeded {
		if slices.ContainsFunc(changes(a), func(c result.Change) bool { return c.Endpoint == a.Endpoint && c.Field == a.Field }) {
			reported++
		} else {
			t.Logf("missed: %v", a)
		}
	}
	t.Logf("it reported %d of %d changes", reported, len(seeded))
	if 10*reported < 9*len(seeded) {
		t.Error("that is under 90%")
	}
}

func TestChangedRepliesCanNeedReview(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.CoarseSuite.With(world.Files{
		world.ConfigPath: world.ExternalConfig + "[eval]\nresponse_diff = \"review\"\ndiff_ignore = [\"$.currency\"]",
	}))
	p := w.Open(w.Harmless())
	judge := func(field string) world.Outcome {
		return p.CI("--comment", "--pr-endpoint",
			world.StartShop(t, world.Alteration{Endpoint: "GET /orders/{id}", Field: field, Kind: "retyped"}),
			"--baseline-endpoint", world.StartShop(t, world.Alteration{}))
	}
	judge("currency").Want("REVIEW shadow_mode_cap")
	judge("total").Want("REVIEW behaviour_changed")
	if body := p.GateComments()[0].Body; !strings.Contains(body, "GET /orders/{id}: `total` was a number, is now a string") {
		t.Error(body)
	}
}

func TestAFailureInTheDiffsExtraRunsCounts(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy+"[eval]\nruns_per_scenario = 3").
		With(world.Files{"routes/r1.json": `{"body": "1"}`}))
	w.Open(world.Files{"routes/r1.json": `{"body": "2", "statuses": [200, 200, 200], "then": 500}`}).
		CI().Want("BLOCK regression low_satisfaction low_confidence behaviour_changed")
}

func TestStrengthTellsSuitesApartAndItsSurvivorsAreReal(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	measure := func(suite world.Files) (*world.World, strength.Report) {
		w := world.NewWorld(t, suite)
		return w, decoded[strength.Report](w.Run("scenario", "strength", "--seed", "1", "--format",
			"json", "--endpoint", world.StartShop(t, world.Alteration{})).WantExit(0))
	}
	weakWorld, weak := measure(world.CoarseSuite)
	strongWorld, strong := measure(world.ThoroughSuite)
	t.Logf("of %d faults, statuses alone caught %d, and the thorough suite %d", weak.Faults, weak.Caught, strong.Caught)
	if weak.Score > 0.2 || strong.Score < 0.7 || weak.Tried != weak.Faults || strong.Tried != weak.Faults {
		t.Errorf("got %+v and %+v", weak, strong)
	}
	// Each fault is now built into the service, with no proxy.
	exitWith := func(w *world.World, f strength.Fault) int {
		return w.Run("run", "scenarios/api", "--endpoint", world.StartShop(t, world.Alteration{
			Endpoint: f.Endpoint, Field: f.Field, Kind: string(f.Kind),
		})).Exit
	}
	for _, f := range weak.Survivors {
		if survives := slices.Contains(strong.Survivors, f); exitWith(weakWorld, f) != 0 || (exitWith(strongWorld, f) == 0) != survives {
			t.Errorf("%+v: the suites do not treat the real fault as they did the proxy's", f)
		}
	}
}
