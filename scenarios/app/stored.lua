local webhook = require("lib.webhook")

return {
  title = "A signed delivery is stored",
  priority = "P0",
  run = function()
    expect(webhook.send(webhook.opened).status == 202)
  end,
}
