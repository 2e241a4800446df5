local shop = require("lib.shop")

return {
  title = "A customer cancels an order",
  priority = "P1",
  run = function()
    local customer = shop.customer()
    local path = "/orders/" .. shop.order(customer, shop.product(700, 5), 1).json.id
    expect(sigil.post(path .. "/cancel", {}, customer).status == 200)
    expect(sigil.get(path, customer).json.status == "cancelled")
  end,
}
