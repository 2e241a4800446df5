local notes = require("lib.notes")

return {
  title = "A note is private until it is shared",
  priority = "P0",
  run = function()
    local owner = notes.member()
    local friend, name = notes.member()
    local path = notes.write(owner, "Party")
    expect(sigil.get(path, friend).status == 404)
    expect(sigil.post(path .. "/shares", { name = name, role = "editor" }, owner).status == 200)
    expect(sigil.put(path, { title = "Our party" }, friend).status == 200)
  end,
}
