local shop = require("lib.shop")

return {
  priority = "P0",
  run = function()
    local ann, order = shop.order()
    expect(ann.get(order).json.cents == 500)
  end,
}
