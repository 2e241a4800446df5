local shop = require("lib.shop")

return {
  title = "A form with another session's CSRF token is refused",
  priority = "P0",
  run = function()
    local browser, stranger = sigil.session(), sigil.session()
    browser.get("/login")
    local form = { name = "ann", password = "dummy-password", csrf_token = shop.token(stranger.get("/login")) }
    expect(browser.post("/login", nil, { form = form }).status == 400)
  end,
}
