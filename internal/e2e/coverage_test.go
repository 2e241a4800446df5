package e2e

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/result"
	"github.com/sigil-ci/sigil-ci/internal/strength"
	"github.com/sigil-ci/sigil-ci/internal/testkit/need"
)

func decoded[T any](o outcome) (value T) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &value); err != nil {
		o.t.Fatalf("%v in %s", err, o)
	}
	return value
}

func TestTheResponseDiffFindsChangesAndNoNoise(t *testing.T) {
	t.Parallel()
	w := newWorld(t, coarseSuite)
	changes := func(a alteration) []result.Change {
		o := w.run("eval", "HEAD", "--format", "json", "--pr-endpoint", startShop(t, a), "--baseline-endpoint", startShop(t, alteration{}))
		return decoded[report.Document](o.wantExit(0)).ResponseChanges
	}
	for range 50 {
		if found := changes(alteration{}); len(found) > 0 {
			t.Errorf("nothing changed, and it reports %+v", found)
		}
	}
	seeded, reported := shopAlterations(), 0
	if rand.New(rand.NewPCG(1, 1)).Shuffle(len(seeded), func(a, b int) { seeded[a], seeded[b] = seeded[b], seeded[a] }); !need.Full() {
		seeded = seeded[:30]
	}
	for _, a := range seeded {
		if slices.ContainsFunc(changes(a), func(c result.Change) bool { return c.Endpoint == a.endpoint && c.Field == a.field }) {
			reported++
		} else {
			t.Logf("missed: %v", a)
		}
	}
	if t.Logf("it reported %d of %d changes", reported, len(seeded)); 10*reported < 9*len(seeded) {
		t.Error("that is under 90%")
	}
}

func TestChangedRepliesCanNeedReview(t *testing.T) {
	t.Parallel()
	w := newWorld(t, coarseSuite.with(files{configPath: externalConfig + "[eval]\nresponse_diff = \"review\"\ndiff_ignore = [\"$.currency\"]"}))
	p := w.open(w.harmless())
	judge := func(field string) outcome {
		return p.ci("--comment", "--pr-endpoint", startShop(t, alteration{"GET /orders/{id}", field, "retyped"}), "--baseline-endpoint", startShop(t, alteration{}))
	}
	judge("currency").want("REVIEW shadow_mode_cap")
	judge("total").want("REVIEW behaviour_changed")
	if body := p.gateComments()[0].Body; !strings.Contains(body, "GET /orders/{id}: `total` was a number, is now a string") {
		t.Error(body)
	}
}

func TestAFailureInTheDiffsExtraRunsCounts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(1, shadowPolicy).with(files{"routes/r1.json": `{"body": "1"}`}))
	w.open(files{"routes/r1.json": `{"body": "2", "statuses": [200, 200, 200], "then": 500}`}).ci().want("BLOCK low_satisfaction new_flake low_confidence")
}

func TestStrengthTellsSuitesApartAndItsSurvivorsAreReal(t *testing.T) {
	t.Parallel()
	measure := func(suite files) (*world, strength.Report) {
		w := newWorld(t, suite)
		return w, decoded[strength.Report](w.run("scenario", "strength", "--seed", "1", "--format", "json", "--endpoint", startShop(t, alteration{})).wantExit(0))
	}
	weakWorld, weak := measure(coarseSuite)
	strongWorld, strong := measure(thoroughSuite)
	t.Logf("of %d faults, statuses alone caught %d, and the thorough suite %d", weak.Faults, weak.Caught, strong.Caught)
	if weak.Score > 0.2 || strong.Score < 0.7 || weak.Tried != weak.Faults || strong.Tried != weak.Faults {
		t.Errorf("got %+v and %+v", weak, strong)
	}
	// Each fault is now built into the service, with no proxy.
	exitWith := func(w *world, f strength.Fault) int {
		return w.run("run", "scenarios/api", "--endpoint", startShop(t, alteration{f.Endpoint, f.Field, string(f.Kind)})).exit
	}
	for _, f := range weak.Survivors {
		if survives := slices.Contains(strong.Survivors, f); exitWith(weakWorld, f) != 0 || (exitWith(strongWorld, f) == 0) != survives {
			t.Errorf("%+v: the suites do not treat the real fault as they did the proxy's", f)
		}
	}
}
