package features

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

const (
	limit  = "  if (body.cents > order.cents) return [422, { error: 'too much' }];\n"
	deduct = "  order.cents -= body.cents;\n"

	noCoverage = "[coverage]\nmode = 'off'\n"
)

// refunding builds the feature with the given lines. It also renames a state, which shows in an ordinary scenario's replies.
func refunding(t *testing.T, lines string) world.Files {
	return edited(t, filesIn("shop"), "state: 'open'", "state: 'paid'",
		"function receipt", "function refund(order, body) {\n"+lines+"  return [201, {}];\n}\n\nfunction receipt",
		"  'GET /orders/:id':", "  'POST /orders/:id/refunds': owned(refund),\n  'GET /orders/:id':")
}

func awaitingRefunds() world.Files {
	files := filesIn("awaited")
	delete(files, "scenarios/api/export.lua")
	return files
}

func harmless(t *testing.T, from world.Files) world.Files {
	return edited(t, from, "return [200, { products, currency: 'EUR' }];",
		"const reply = { products, currency: 'EUR' };\n  return [200, reply];")
}

func attemptsSpent(w *world.World) (spent int) {
	for _, e := range w.Entries() {
		if e.Eval != nil && e.Eval.SpentAttempt {
			spent++
		}
	}
	return spent
}

func TestAFeatureMustBeBuiltWholeAndNotForItsVisibleScenariosAlone(t *testing.T) {
	w := shopWorld(t, 0, "never_auto = ['billing']\n", filesIn("awaited"))

	// One awaiting scenario ends both services, and has a never_auto tag.
	other := w.Open(harmless(t, filesIn("shop"))).CI().Want("ALLOW")
	if got := outcomesOf(other); got != "a-refund awaiting, a-refund-limit awaiting, export awaiting" ||
		other.Counts.Total != 4 || other.Holdouts.Uncounted != 1 || len(other.Warnings) > 0 {
		t.Errorf("got %s, %+v, %+v and %q", got, other.Counts, other.Holdouts, other.Warnings)
	}

	half := w.Open(refunding(t, deduct))
	doc := half.CI("--comment").Want("REVIEW feature_incomplete")
	if got := findingsOf(doc); !slices.Equal(got, []string{"feature_incomplete a-refund-limit"}) || doc.Holdouts.Uncounted != 1 {
		t.Errorf("got %q and %+v", got, doc.Holdouts)
	}
	if body := half.GateComments()[0].Body; !strings.Contains(body, "left:  201") || !strings.Contains(body, "sigil-ci check") {
		t.Errorf("the comment does not show what is owed, or how to try it: %s", body)
	}
	if spent := attemptsSpent(w); spent != 0 {
		t.Errorf("%d attempts were spent before any hidden scenario counted", spent)
	}

	special := w.Open(refunding(t, "  if (body.cents === 600) return [422, {}];\n  order.cents = 300;\n")).CI().Want("BLOCK holdout_failed")
	if spent := attemptsSpent(w); special.Holdouts.Failed != 1 || spent != 1 {
		t.Errorf("got %+v, and %d attempts spent", special.Holdouts, spent)
	}
}

func TestAFulfilledFeatureLandsUnreadAndIsThenOrdinary(t *testing.T) {
	w := shopWorld(t, 2, "[ci]\nauto_merge = true\n", awaitingRefunds())
	w.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("sigil/api"))
	built := refunding(t, limit+deduct)
	p := w.Open(built)
	doc := p.CI().Want("ALLOW")
	if got := outcomesOf(doc); got != "a-refund fulfilled, a-refund-limit fulfilled, no-refunds replaced" || doc.Counts.Passed != 6 {
		t.Errorf("got %s and %+v", got, doc.Counts)
	}
	var expected []string
	for _, c := range doc.ResponseChanges {
		expected = append(expected, fmt.Sprint(c.Endpoint, " ", c.Field, " for ", c.ExpectedFor))
	}
	if slices.Sort(expected); !slices.Equal(expected, []string{"GET /orders/{id} state for refunds", "POST /orders state for refunds"}) {
		t.Errorf("got %q", expected)
	}
	p.WantSweepMerges(true)

	// The replaced P0 now fails on both sides, and the feature's own scenarios guard it.
	later := w.Open(harmless(t, built)).CI("--auto-merge=false").Want("ALLOW")
	if got := outcomesOf(later); got != "no-refunds replaced" || w.Samples()[p.Number] != trust.Good {
		t.Errorf("got %s, and the samples %v", got, w.Samples())
	}
	w.Open(edited(t, built, deduct, "")).CI().Want("BLOCK regression low_satisfaction")

	// A backtest knows the feature even after the team has tidied its scenarios.
	tidied := world.Files{"scenarios/api/no-refunds.lua": world.Deleted}
	keys := strings.NewReplacer("  awaiting = \"refunds\",\n", "", "  replaces = { \"no-refunds\" },\n", "")
	for _, path := range []string{"scenarios/api/a-refund.lua", "scenarios/api/a-refund-limit.lua"} {
		tidied[path] = keys.Replace(filesIn("awaited")[path])
	}
	w.Land(tidied)
	w.Git(w.Clone, "fetch", "-q", "origin")
	var past report.Backtest
	out := w.Run("backtest", "--last", "1", "--format", "json").WantExit(0)
	if err := json.Unmarshal([]byte(out.Stdout), &past); err != nil || past.Summary.Allow.Stayed != 1 ||
		!slices.Equal(past.Changes[0].Fulfils, []string{"refunds"}) {
		t.Errorf("%v in %s", err, out)
	}
}

func TestFulfillingAFeatureExcusesNothingElse(t *testing.T) {
	w := shopWorld(t, toTheEnd, "[coverage]\nmutants = 0\n", awaitingRefunds())
	doc := w.Open(edited(t, refunding(t, limit+deduct),
		"currency: 'EUR'", "currency: 'USD'",
		"  'GET /count'", "  'GET /secrets': () => {\n    return [200, process.env];\n  },\n  'GET /count'",
		// Only the feature's scenario asks for a receipt, and only after the sides have parted.
		"owned(receipt)", "({ id }) => receipt(orders.get(id))",
	)).CI().Want("REVIEW behaviour_changed change_not_run")
	want := []string{
		"behaviour_changed access GET /orders/{id}/receipt",
		"behaviour_changed breaking GET /products currency",
		"change_not_run unrun shop.js",
	}
	if got := findingsOf(doc); !slices.Equal(got, want) || len(doc.Features) != 1 || !doc.Features[0].Built() {
		t.Errorf("got %q and %+v", got, doc.Features)
	}
}

func TestFulfillingAFeatureExcusesNoSlowdown(t *testing.T) {
	// No other scenario asks for the count.
	counts := awaits("refunds", `sigil.get("/count") expect(sigil.post("/orders/1/refunds", {}).status == 401)`)
	w := shopWorld(t, 0, noCoverage, awaitingRefunds().With(world.Files{"scenarios/api/stock.lua": counts}))
	late := func(reply string) string { return "new Promise((done) => setTimeout(done, 200, " + reply + "))" }
	const order, count = "[200, order]", "[200, { orders: orders.size }]"
	doc := w.Open(edited(t, refunding(t, limit+deduct), order, late(order), count, late(count))).CI().Want("REVIEW behaviour_changed")
	want := []string{"behaviour_changed slower GET /orders/{id}", "behaviour_changed slower GET /count"}
	if got := findingsOf(doc); !slices.Equal(got, want) || !doc.Features[0].Built() {
		t.Errorf("got %q and %+v", got, doc.Features)
	}
}

func TestWhatOnlyAnAwaitingScenarioRanHasNotRun(t *testing.T) {
	const refund = "scenarios/api/a-refund.lua"
	w := shopWorld(t, 0, "[coverage]\nmutants = 0\n", world.Files{refund: filesIn("awaited")[refund]})
	doc := w.Open(edited(t, filesIn("shop"), "'POST /export': () => process.exit(1),", "'POST /export': () => process.exit(1),\n"+
		"  'POST /orders/:id/refunds': ({ body }) => {\n    if (body.cents === 200) {\n      orders.clear();\n    }\n"+
		"    return [404, { error: 'no such route' }];\n  },",
	)).CI().Want("REVIEW change_not_run")
	if got := fmt.Sprint(doc.Coverage.Unrun); got != "[shop.js:38]" || outcomesOf(doc) != "a-refund awaiting" {
		t.Errorf("got %s and %s", got, outcomesOf(doc))
	}
}

func TestAFeatureThatIsBuiltAgainFromAnOldCommitExcusesNothing(t *testing.T) {
	w := shopWorld(t, 0, noCoverage, awaitingRefunds())
	old, built := w.Tip("main"), refunding(t, limit+deduct)
	from := func(branch string) *world.Pull { return w.OpenBranch(branch, w.Commit(branch, old, built), "main", "") }
	w.Land(world.Files{"README.md": "A shop"})
	from("behind").CI().Want("ALLOW")

	// The trees are the same, and yet the eval is not reused.
	w.Land(built)
	doc := from("again").CI().Want("BLOCK regression low_satisfaction behaviour_changed")
	if !strings.Contains(fmt.Sprint(doc.Warnings), "a-refund passes on the base branch already") {
		t.Errorf("got %q", doc.Warnings)
	}
}

func awaits(feature, body string) string {
	return strings.Replace(world.ScenarioOf(body), "run =", fmt.Sprintf("awaiting = %q, run =", feature), 1)
}

func TestWhatAnUnbuiltScenarioLeavesBehindHidesAndBreaksNothing(t *testing.T) {
	const listsPens = `expect(sigil.get("/products").json.products[1].name == "pen")`
	clears := awaits("restoring", `sigil.post("/reset", {}) expect(sigil.post("/restore", {}).status == 200)`)
	w := shopWorld(t, 0, noCoverage, world.Files{
		"scenarios/api/clear.lua": clears, "scenarios/api/products.lua": awaits("built long ago", listsPens),
		"scenarios/api/h1.lua.age": clears, "scenarios/api/h2.lua.age": world.ScenarioOf(listsPens),
	})
	doc := w.Open(harmless(t, filesIn("shop"))).CI().Want("ALLOW")
	if got := outcomesOf(doc); got != "clear awaiting" || attemptsSpent(w) > 0 {
		t.Errorf("got %s and %+v", got, doc.Holdouts)
	}
	w.Open(edited(t, filesIn("shop"), "name: 'pen'", "name: 'ink'")).CI().Want("BLOCK regression low_satisfaction")
}

func TestABuiltScenarioThatRunsOutOfStockIsNotFulfilledAgain(t *testing.T) {
	shop := edited(t, filesIn("shop"), "  const order = { id", "  if (orders.size >= 20) return [409, {}];\n  const order = { id")
	const reads = `local ann, order = require("lib.shop").order() expect(ann.get(order).status == 200)`
	w := shopWorld(t, 0, noCoverage, shop.With(world.Files{"scenarios/api/stock.lua": awaits("built long ago", reads)}))
	w.Open(edited(t, shop, ">= 20", ">= 20000", "state: 'open'", "state: 'oops'")).CI().Want("REVIEW behaviour_changed")
}
