local rooms = require("lib.rooms")

return {
  title = "A member cancels a booking",
  priority = "P0",
  run = function()
    local member = rooms.member()
    local path = "/bookings/" .. rooms.book(member, rooms.add(), 9, 1).json.id
    expect(sigil.delete(path, member).status == 200)
    expect(sigil.get(path, member).json.status == "cancelled")
  end,
}
