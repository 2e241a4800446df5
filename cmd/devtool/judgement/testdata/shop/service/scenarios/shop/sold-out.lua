local shop = require("lib.shop")

return {
  title = "Nobody can order more than there is",
  priority = "P0",
  run = function()
    expect(shop.order(shop.customer(), shop.product(700, 2), 5).status == 409)
  end,
}
