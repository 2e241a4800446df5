local shop = require("lib.shop")

return {
  title = "Only the provider's signature marks an order as paid",
  priority = "P0",
  run = function()
    local browser, page = shop.order(1)
    local event = sigil.json.encode({ reference = shop.reference(page) })
    local function notify(key)
      local signature = "sha256=" .. sigil.hmac("sha256", key, event)
      return sigil.post("/webhooks/payments", event, { headers = { ["Content-Type"] = "application/json", ["X-Signature"] = signature } })
    end
    local function status()
      return browser.get("/orders/" .. shop.reference(page)):select("#status")[1].text
    end

    expect(notify("a guess").status == 401)
    expect(status() == "Awaiting payment")
    expect(notify(sigil.env("WEBHOOK_KEY")).status == 204)
    expect(status() == "Paid")
  end,
}
