local reply = require("lib.reply")

return {
  title = "A stream numbers its documents from zero",
  priority = "P1",
  endpoints = { "GET /stream/{n}" },
  run = function()
    local documents = reply.json_lines(sigil.get("/stream/3"))
    expect(#documents == 3)
    for position, document in ipairs(documents) do
      expect(document.id == position - 1)
    end
  end,
}
