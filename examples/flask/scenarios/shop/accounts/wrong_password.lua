local shop = require("lib.shop")

return {
  title = "A wrong password is refused",
  priority = "P0",
  run = function()
    local _, page = shop.sign_in("ann", "a guess")
    expect(page.status == 401)
    expect(page:select("[role=alert]")[1].text == "Wrong name or password.")
  end,
}
