local rooms = require("lib.rooms")

return {
  title = "A room is not booked twice",
  priority = "P0",
  run = function()
    local room = rooms.add()
    expect(rooms.book(rooms.member(), room, 13, 3).status == 201)
    expect(rooms.book(rooms.member(), room, 14, 1).status == 409)
  end,
}
