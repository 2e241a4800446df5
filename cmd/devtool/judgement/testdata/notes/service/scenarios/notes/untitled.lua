local notes = require("lib.notes")

return {
  title = "A note needs a title",
  priority = "P1",
  run = function()
    local member = notes.member()
    expect(sigil.post("/notes", { title = "", body = "Some text" }, member).status == 422)
  end,
}
