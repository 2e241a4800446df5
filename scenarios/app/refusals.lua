local webhook = require("lib.webhook")

return {
  title = "What starts no work says why",
  priority = "P1",
  run = function()
    local res = webhook.send(webhook.stranger)
    expect(res.status == 200 and res.body:find("not served"))
    expect(webhook.send(webhook.malformed).status == 400)
  end,
}
