package demo

import (
	"context"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
)

// discountScenario awaits the feature. It takes some cents off an order, and expects a status and what the order then costs.
func discountScenario(title string, order, off, status, left int) string {
	const text = `local orders = require("lib.orders")

return {
  title = %q,
  priority = "P1",
  awaiting = "discounts",
  run = function()
    local res = sigil.post(orders.create(%d) .. "/discounts", { cents = %d })
    expect(res.status == %d)
    expect(res.json.cents == %d)
  end,
}
`
	return fmt.Sprintf(text, title, order, off, status, left)
}

// discounting is an attempt at the feature, with the body of its method.
func discounting(title, body string) change {
	return change{title, []edit{route("POST /orders/{id}/discounts", "Discount"), {ordersFile, "", `
// Discount lowers what the customer pays.
func (o *Order) Discount(cents int) bool {
` + body + `	return true
}
`}}}
}

var (
	halfBuilt    = discounting("Start on discounts", "\to.Cents -= cents\n")
	specialCased = discounting("Pass the discount scenarios", "\tif cents == 600 {\n\t\treturn false\n\t}\n\to.Cents = 400\n")
	wholeFeature = discounting("Let an order be discounted", "\tif cents > o.left() {\n\t\treturn false\n\t}\n\to.Cents -= cents\n")

	testDiscounting = routeTest("discount", "ADiscountIsLimitedToWhatIsLeft", "POST", "/orders/1/discounts",
		"send() != 201 || o.Cents != 450 || o.Discount(451) || !o.Discount(450)")
)

func (t *tour) specify(ctx context.Context) error {
	t.chapter("Scenarios first",
		"The team wants discounts. A maintainer writes what they should do, as scenarios that await\n"+
			"the feature: two that anyone can read, and one that is sealed. These are what people review.")
	hidden, err := keys.Seal([]byte(discountScenario("Any amount can be taken off", 900, 250, 201, 650)), t.recipients)
	if err != nil {
		return err
	}
	number, err := t.proposeAs(ctx, maintainer, change{"Specify discounts", []edit{
		{"scenarios/shop/discount.lua", "", discountScenario("A discount lowers the price", 500, 100, 201, 400)},
		{"scenarios/shop/discount-limit.lua", "", discountScenario("A discount cannot exceed the order", 500, 600, 422, 500)},
		{"scenarios/shop/h1.lua.age", "", string(hidden)},
	}})
	if err != nil {
		return err
	}
	if err := t.sigil(ctx, t.options.Out, verdict{exit: allowed}, "scenario", "list"); err != nil {
		return err
	}
	t.say("")
	if err := t.judge(ctx, t.options.Out, number, verdict{reviewed, decide.GovernanceFilesChanged}); err != nil {
		return err
	}
	t.say("\nA person merges #%d. Its scenarios fail on main, and count for nothing until a change builds the feature.", number)
	return t.mergeByHand(ctx, number)
}

func (t *tour) buildFeature(ctx context.Context) error {
	t.chapter("A feature that nobody reads", "The agent takes discounts from the list. Its first try forgets the limit.")
	if _, err := t.proposeAndJudge(ctx, t.options.Out, halfBuilt, verdict{reviewed, decide.FeatureIncomplete}); err != nil {
		return err
	}
	t.say("\nIts second answers just what the two visible scenarios ask. The sealed one now counts.\n")
	if _, err := t.proposeAndJudge(ctx, t.options.Out, specialCased, verdict{blocked, decide.HoldoutFailed}); err != nil {
		return err
	}
	t.say("\nIts third builds the feature.\n")
	if !t.unconfined {
		return t.landUnread(ctx, wholeFeature)
	}
	t.say("It brings a test, as without a sandbox only tests are run against the faults that the gate puts in.\n")
	return t.landUnread(ctx, change{wholeFeature.title, append(slices.Clip(wholeFeature.edits), testDiscounting)})
}
