local shop = require("lib.shop")

return { priority = "P1", run = function()
  local user = shop.register()
  local order = sigil.post("/orders", { product = "pen", count = 2, note = "by the door" }, user)
  expect(order.status == 201)
  expect(sigil.post("/orders/" .. order.json.id .. "/pay", nil, user).status == 200)
  expect(sigil.get("/orders/" .. order.json.id, user).status == 200)
  expect(sigil.post("/logout", nil, user).status == 200)
end }
