local notes = require("lib.notes")

return {
  title = "A note is exported as text",
  priority = "P2",
  run = function()
    local member = notes.member()
    local res = sigil.get(notes.write(member, "Recipe") .. "/export", member)
    expect(res.body == "Recipe\n\nSome text\n")
  end,
}
