local rooms = require("lib.rooms")

return {
  title = "A member books a room",
  priority = "P0",
  run = function()
    local member, room = rooms.member(), rooms.add()
    local res = rooms.book(member, room, 10, 2)
    expect(res.status == 201)
    expect(res.json.price == 2000)
    expect(sigil.get("/bookings/" .. res.json.id, member).json.finish == 12)
    expect(sigil.get("/rooms/" .. room.id .. "/free?day=" .. rooms.day, member).json.hours[1] == 8)
  end,
}
