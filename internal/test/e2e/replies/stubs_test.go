package replies

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const planCharge = `local payments = sigil.stub("payments") payments:on("POST", "/v1/charges", { status = 201 })` + "\n"

// tillWorld has a service that charges for its orders. The visible scenario never looks at the charge, and the holdout does.
func tillWorld(t *testing.T, settings string) *world.World {
	need.Slow(t)
	need.Program(t, "node")
	world.NeedSandbox(t)
	t.Parallel()
	return world.HiddenWorld(t, till(t).With(world.Files{
		world.ConfigPath: "eval = { runs_per_scenario = 2, scenario_concurrency = 4 }\n" + settings + `
			[deploy]
			backend = "process"
			stubs = ["payments"]
			process = { command = "node server.js", env = { PAYMENTS = "${STUB_PAYMENTS}/v1" } }`,
		"scenarios/api/order.lua": world.ScenarioOf(planCharge + `expect(sigil.post("/orders", { count = 2 }).status == 201)`),
		"scenarios/api/hidden.lua.age": world.ScenarioOf(planCharge +
			`sigil.post("/orders", { count = 1, note = "` + world.Marker + `" })
			expect(#payments:calls() == 1 and payments:calls()[1].json.currency == "eur")`),
	}), world.ShadowPolicy)
}

func till(t *testing.T, pairs ...string) world.Files {
	return editedFile(t, "testdata/till/server.js", pairs...)
}

func TestChangedCallsAreFoundAndAHoldoutsStayHidden(t *testing.T) {
	w := tillWorld(t, world.NoCoverage+"explore.seconds = 200\n")
	p := w.Open(till(t,
		"'eur'", "'usd'",
		">= 37", "> 37",
		"const routes = {", "const routes = {\n  'POST /refunds': async () => [await pay('/refunds', {}) === 201 ? 201 : 502, {}],",
	))
	out := p.CI("--comment")
	doc := out.Want("BLOCK holdout_failed behaviour_changed")
	want := []string{
		"breaking POST /orders call payments POST /v1/charges amount",
		"breaking POST /orders call payments POST /v1/charges currency",
		"breaking POST /refunds call payments POST /v1/refunds",
		"crash POST /refunds",
	}
	if got := listed(doc); !slices.Equal(got, want) {
		t.Errorf("got %q from %+v", got, doc.ResponseChanges)
	}
	published := fmt.Sprint(out, p.GateComments(), w.Statuses(p.Head), w.LedgerText())
	for _, spelling := range world.Spellings() {
		if strings.Contains(published, spelling) {
			t.Errorf("the holdout's call shows in %s", published)
		}
	}
}

// Only the comparison of the calls can notice a fault in the changed line.
func TestARefactorIsCheckedByItsCalls(t *testing.T) {
	w := tillWorld(t, world.NoExploration+`[[checks]]
		name = "unplanned"
		uses_service = true
		command = '''curl -s -d '{"count":1}' "$SIGIL_ENV_URL/orders" | grep -q '"status":501' '''`)
	need.Program(t, "curl")
	doc := w.Open(till(t, "250 * count - discount", "count * 250 - discount")).CI().Want("REVIEW shadow_mode_cap")
	if doc.Mutation.CheckedHunks != 1 || !doc.Checks[0].Counted {
		t.Errorf("got %+v after %+v", doc.Mutation, doc.Checks)
	}
}

func TestStubsByHandAndInThePreview(t *testing.T) {
	w := tillWorld(t, world.NoCoverage+world.NoExploration)
	w.Run("scenario", "run", "--holdouts").WantExit(0, "2 of 2 scenarios passed")
	w.Run("scenario", "strength").WantExit(0, "1 of 1")
	w.Run("scenario", "lint").WantExit(0)
	trap := world.NewTrap(t)
	w.Run("run", "scenarios/api/order.lua", "--endpoint", trap.URL).WantExit(1, "as with --endpoint, has no stubs")

	preview := w.Open(world.Files{
		"scenarios/api/amount.lua": world.ScenarioOf(planCharge + `sigil.post("/orders", { count = 2 })
			expect(#payments:calls() == 1 and payments:calls()[1].json.amount == 500)`),
		"scenarios/api/unplanned.lua": world.ScenarioOf(`expect(sigil.post("/orders", { count = 2 }).status == 201)`),
	}).CI().Want("REVIEW governance_files_changed").Preview
	if preview == nil || len(preview.Scenarios) != 2 || !preview.Scenarios[0].Passed ||
		!strings.Contains(preview.Scenarios[1].Failure, "the stub payments has no reply planned for POST /v1/charges") {
		t.Errorf("got %+v", preview)
	}
}
