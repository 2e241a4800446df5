local notes = require("lib.notes")

return {
  title = "Notes come in pages",
  priority = "P1",
  run = function()
    local member = notes.member()
    for i = 1, 3 do
      notes.write(member, "Note " .. i, { "work" })
    end
    local first = sigil.get("/notes?tag=work&size=2", member).json
    expect(#first.items == 2 and first.more)
    expect(sigil.get("/notes?tag=work&size=2&page=2", member).json.items[1].title == "Note 3")
  end,
}
