local notes = require("lib.notes")

return {
  title = "The admin sees the starter notes and the totals",
  priority = "P1",
  run = function()
    local admin = notes.session(sigil.post("/login", { name = "admin", password = "development" }))
    expect(sigil.get("/notes", admin).json.items[1].title == "Welcome")
    expect(sigil.get("/admin/stats", admin).json.users >= 1)
  end,
}
