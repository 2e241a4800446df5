local reply = require("lib.reply")

return {
  title = "A preflight request allows the caller's origin",
  priority = "P1",
  endpoints = { "OPTIONS /get" },
  run = function()
    local res = sigil.options("/get", nil, { headers = { Origin = "https://app.example" } })
    expect(res.status == 200)
    expect(res.headers["access-control-allow-origin"] == "https://app.example")
    expect(reply.contains(res.headers["access-control-allow-methods"], "POST"))
  end,
}
