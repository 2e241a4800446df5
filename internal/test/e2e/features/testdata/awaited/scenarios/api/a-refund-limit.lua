local shop = require("lib.shop")

return {
  priority = "P1",
  awaiting = "refunds",
  run = function()
    local ann, order = shop.order()
    expect(ann.post(order .. "/refunds", { cents = 600 }).status == 422)
    expect(ann.get(order).json.cents == 500)
  end,
}
