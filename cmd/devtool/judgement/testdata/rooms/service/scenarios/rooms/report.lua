local rooms = require("lib.rooms")

return {
  title = "A manager reads the day's takings",
  priority = "P2",
  run = function()
    local room, day = rooms.add(), math.random(2040, 9000) .. "-06-01"
    expect(rooms.book(rooms.member(), room, 9, 3, day).status == 201)
    local res = sigil.get("/report?day=" .. day, rooms.manager())
    expect(res.body:find(room.name .. ",3,3000", 1, true))
  end,
}
