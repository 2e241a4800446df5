local shop = require("lib.shop")

return {
  title = "A customer signs in and out",
  priority = "P0",
  run = function()
    local browser, page = shop.sign_in("bob")
    expect(page:select(".customer")[1].text == "bob")

    browser.post("/logout", nil, { form = { csrf_token = shop.token(page) } })
    --- The catalogue now asks for a sign-in.
    expect(browser.get("/"):select("h1")[1].text == "Sign in")
  end,
}
