local webhook = require("lib.webhook")

return {
  title = "No other signature is accepted",
  priority = "P0",
  policy = { capabilities = { "http", "property" } },
  run = function()
    expect(sigil.post("/webhook", webhook.opened.body).status == 401)
    invariant("a guess is refused", {
      cases = 20,
      for_all = { guess = sigil.gen.string(0, 64, "hex") },
      check = function(case) expect(webhook.send(webhook.opened, case.guess).status == 401) end,
    })
  end,
}
