local orders = require("lib.orders")

return {
  title = "A refund is deducted",
  priority = "P1",
  run = function()
    local res = sigil.post(orders.create(500) .. "/refunds", { cents = 200 })
    expect(res.json.refunded == 200)
  end,
}
