local shop = require("lib.shop")

return {
  title = "An order is charged once, and only its customer sees it",
  priority = "P0",
  run = function()
    local _, page = shop.order(3)
    expect(page:select("#total")[1].text == "€36.00")

    -- The amount is left to the behaviour diff, which compares the calls of both sides.
    local calls = sigil.stub("payments"):calls()
    expect(#calls == 1 and calls[1].json.reference == shop.reference(page))

    local bob = shop.sign_in("bob")
    expect(bob.get("/orders/" .. shop.reference(page)).status == 404)
  end,
}
