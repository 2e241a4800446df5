local shop = require("lib.shop")

return {
  priority = "P0",
  awaiting = "refunds",
  replaces = { "no-refunds" },
  run = function()
    local ann, order = shop.order()
    expect(ann.post(order .. "/refunds", { cents = 200 }).status == 201)
    expect(ann.get(order .. "/receipt").json.paid == 300)
    expect(ann.get(order).json.cents == 300)
    ann, order = shop.order()
    expect(ann.get(order).json.state == "paid")
  end,
}
