local reply = require("lib.reply")

return {
  title = "An image comes in the format that the client accepts",
  priority = "P2",
  endpoints = { "GET /image" },
  run = function()
    local res = sigil.get("/image", { headers = { Accept = "image/png" } })
    expect(res.status == 200)
    expect(reply.media_type(res) == "image/png")
    expect(string.sub(res.body, 2, 4) == "PNG")
    expect(sigil.get("/image", { headers = { Accept = "text/csv" } }).status == 415)
  end,
}
