local shop = require("lib.shop")

return {
  title = "An order is for 1 to 100 prints",
  priority = "P1",
  run = function()
    for _, case in ipairs({ { 0, 422 }, { 1, 200 }, { 100, 200 }, { 101, 422 } }) do
      local _, page = shop.order(case[1])
      expect(page.status == case[2], "wrong status for a quantity of " .. case[1])
    end
  end,
}
