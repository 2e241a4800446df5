local rooms = require("lib.rooms")

return {
  title = "Bookings come in pages, earliest first",
  priority = "P1",
  run = function()
    local member, room = rooms.member(), rooms.add()
    for _, day in ipairs({ "2031-05-03", "2031-05-01", "2031-05-02" }) do
      expect(rooms.book(member, room, 9, 1, day).status == 201)
    end
    expect(#sigil.get("/bookings?size=2", member).json == 2)
    expect(sigil.get("/bookings?size=2&page=2", member).json[1].day == "2031-05-03")
  end,
}
