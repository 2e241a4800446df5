local shop = require("lib.shop")

return {
  title = "A coupon lowers the price",
  priority = "P1",
  run = function()
    local res = shop.order(shop.customer(), shop.product(4000, 5), 2, "SPRING")
    expect(res.json.total == 6400)
  end,
}
