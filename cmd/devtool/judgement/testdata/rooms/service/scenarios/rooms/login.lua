local rooms = require("lib.rooms")

return {
  title = "Bookings need a login",
  priority = "P0",
  run = function()
    local member, email = rooms.member()
    expect(sigil.post("/login", { email = email, password = "a wrong guess" }).status == 401)
    expect(sigil.get("/bookings", member).status == 200)
    expect(sigil.get("/bookings").status == 401)
  end,
}
