package features

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func addingTaxes(t *testing.T) world.Files {
	return edited(t, filesIn("shop"), "  'GET /count'", "  'GET /tax': () => {\n    return [200, { percent: 19 }];\n  },\n  'GET /count'")
}

func TestAScenarioThatComesWithTheChangeCountsAsItsOwnTestDoes(t *testing.T) {
	w := shopWorld(t, 0, "new_scenarios = 'allow'\n[ci]\nauto_merge = true\n", nil)
	w.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("sigil/api"))

	idle := world.Files{"scenarios/api/tax.lua": world.ScenarioOf(`sigil.get("/tax")`)}
	w.Open(addingTaxes(t).With(idle)).CI().Want("REVIEW change_not_checked")

	const asserts = `local res = sigil.get("/tax") expect(res.status == 200 and res.json.percent == 19)`
	biting := world.Files{"scenarios/api/tax.lua": world.ScenarioOf(asserts)}
	p := w.Open(addingTaxes(t).With(biting))
	if doc := p.CI().Want("ALLOW"); doc.Coverage.RunLines == 0 || doc.Preview != nil {
		t.Errorf("got %+v and %+v", doc.Coverage, doc.Preview)
	}
	p.WantSweepMerges(true)
}

func TestAnyOtherChangeOfTheScenariosStillNeedsAPerson(t *testing.T) {
	w := shopWorld(t, 0, "new_scenarios = 'allow'\n[scenario.env]\nKEY = { from = 'TEST_KEY' }\n",
		world.Files{"scenarios/api/taken.lua.age": world.Checks("", "P2")})
	w.Env["TEST_KEY"] = "dummy-secret"
	asksTax := `expect(sigil.get("/tax").status == 200)`
	with := func(keys, body string) string {
		return strings.Replace(world.ScenarioOf(body), "run =", keys+", run =", 1)
	}
	doc := w.Open(addingTaxes(t).With(world.Files{
		"scenarios/api/fine.lua":     world.Checks("products", "P1"),
		"scenarios/api/awaits.lua":   with(`awaiting = "tax"`, asksTax),
		"scenarios/api/commands.lua": with(`policy = { capabilities = { "http", "exec" } }`, asksTax),
		"scenarios/api/computed.lua": with(`awaiting = sigil.env("KEY") and "later"`, asksTax),
		"scenarios/api/fails.lua":    world.ScenarioOf(asksTax + ` expect(sigil.post("/orders", {}).status == 201)`),
		"scenarios/api/secret.lua":   world.ScenarioOf(`expect(sigil.env("KEY") ~= nil)`),
		"scenarios/api/taken.lua":    world.Checks("products", "P1"),
		"scenarios/api/lib/more.lua": "return {}",
		"scenarios/api/stock.lua":    world.Checks("count", "P2"),
	})).CI().Want("REVIEW change_not_run governance_files_changed")
	var needed []string
	for _, passage := range doc.Reading.Passages {
		needed = append(needed, strings.TrimPrefix(passage.File, "scenarios/api/"))
	}
	got := fmt.Sprint(needed)
	if got != "[shop.js awaits.lua commands.lua computed.lua fails.lua lib/more.lua secret.lua stock.lua taken.lua]" {
		t.Errorf("a person has to read %s", got)
	}

	spoils := world.Files{"scenarios/api/clear.lua": world.ScenarioOf(`expect(sigil.post("/reset", {}).status == 200)`)}
	doc = w.Open(spoils).CI().Want("REVIEW governance_files_changed")
	if got := fmt.Sprint(doc.Warnings); !strings.Contains(got, "the scenario products fails after the added ones") {
		t.Errorf("got %s", got)
	}
}
