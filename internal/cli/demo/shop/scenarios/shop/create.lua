local orders = require("lib.orders")

return {
  title = "An order can be read back",
  priority = "P0",
  run = function()
    expect(sigil.get(orders.create(500)).json.cents == 500)
  end,
}
