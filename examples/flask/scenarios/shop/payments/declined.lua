local shop = require("lib.shop")

return {
  title = "A declined payment makes no order",
  priority = "P0",
  run = function()
    local payments = sigil.stub("payments")
    payments:on("POST", "/charges", { status = 402 })

    local browser, catalogue = shop.sign_in("ann")
    local page = browser.post("/orders", nil, { form = { product = "postcard", quantity = 2, csrf_token = shop.token(catalogue) } })
    expect(page.status == 402 and page:select("[role=alert]")[1].text == "The payment was declined.")
    expect(browser.get("/orders/" .. payments:calls()[1].json.reference).status == 404)
  end,
}
