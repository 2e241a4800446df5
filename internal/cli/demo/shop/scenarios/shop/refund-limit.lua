local orders = require("lib.orders")

return {
  title = "Refunds cannot add up to more than the order",
  priority = "P0",
  run = function()
    local refunds = orders.create(500) .. "/refunds"
    sigil.post(refunds, { cents = 400 })
    local res = sigil.post(refunds, { cents = 400 })
    --- The second refund is refused.
    expect(res.status == 422)
  end,
}
