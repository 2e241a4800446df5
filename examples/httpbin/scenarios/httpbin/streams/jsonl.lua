local reply = require("lib.reply")

return {
  title = "JSON Lines come in the number that was asked for",
  priority = "P1",
  endpoints = { "GET /jsonl" },
  run = function()
    local res = sigil.get("/jsonl?count=4")
    expect(res.status == 200)
    local documents = reply.json_lines(res)
    expect(#documents == 4)
    expect(documents[4].id == 3)
  end,
}
