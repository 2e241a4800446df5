local shop = require("lib.shop")

return {
  title = "An order is billed, and takes its stock",
  priority = "P0",
  run = function()
    local customer, product = shop.customer(), shop.product(700, 30)
    local res = shop.order(customer, product, 3)
    expect(res.status == 201)
    expect(res.json.total == 2599)
    expect(sigil.get("/products/" .. product.id).json.stock == 27)
    expect(#sigil.get("/orders", customer).json == 1)
  end,
}
