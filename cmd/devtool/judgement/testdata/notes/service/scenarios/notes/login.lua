local notes = require("lib.notes")

return {
  title = "A member logs in and out",
  priority = "P0",
  run = function()
    local _, name = notes.member()
    expect(sigil.post("/login", { name = name, password = "a wrong guess" }).status == 401)
    local member = notes.session(sigil.post("/login", { name = name, password = "correct horse" }))
    expect(sigil.get("/me", member).json.name == name)
    expect(sigil.post("/logout", {}, member).status == 204)
    expect(sigil.get("/me").status == 401)
  end,
}
