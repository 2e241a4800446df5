local shop = require("lib.shop")

return {
  title = "An admin ships an order, which other customers cannot see",
  priority = "P0",
  run = function()
    local path = "/orders/" .. shop.order(shop.customer(), shop.product(700, 5), 1).json.id
    local stranger = shop.customer()
    expect(sigil.get(path, stranger).status == 404)
    expect(sigil.post(path .. "/ship", {}, shop.admin()).json.status == "shipped")
  end,
}
