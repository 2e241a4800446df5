local shop = require("lib.shop")

return {
  priority = "P0",
  run = function()
    local ann, order = shop.order()
    expect(ann.post(order .. "/refunds", { cents = 1 }).status == 404)
  end,
}
