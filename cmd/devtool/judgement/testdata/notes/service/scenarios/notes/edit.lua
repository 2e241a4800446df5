local notes = require("lib.notes")

return {
  title = "A note is written, edited and deleted",
  priority = "P0",
  run = function()
    local member = notes.member()
    local path = notes.write(member, "Plan", { "home" })
    member.headers["If-Match"] = '"1"'
    expect(sigil.put(path, { title = "Better plan", body = "More text" }, member).status == 200)
    expect(sigil.get(path, member).json.title == "Better plan")
    expect(sigil.delete(path, member).status == 204)
    expect(sigil.get(path, member).status == 404)
  end,
}
