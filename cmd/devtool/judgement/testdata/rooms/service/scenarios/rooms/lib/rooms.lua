local rooms = { day = "2031-03-04" }

function rooms.login(email, password)
  local res = sigil.post("/login", { email = email, password = password })
  expect(res.status == 200)
  return { headers = { ["X-Api-Key"] = res.json.key } }
end

function rooms.member()
  local email = sigil.gen.sample(sigil.gen.email())
  expect(sigil.post("/members", { email = email, password = "correct horse" }).status == 201)
  return rooms.login(email, "correct horse"), email
end

function rooms.manager()
  return rooms.login("manager@rooms.test", "development")
end

function rooms.add()
  local res = sigil.post("/rooms", { name = "Room " .. math.random(1e9), seats = 8, rate = 1000 }, rooms.manager())
  expect(res.status == 201)
  return res.json
end

function rooms.book(member, room, start, hours, day)
  return sigil.post("/bookings", { room = room.id, day = day or rooms.day, start = start, hours = hours, people = 4 }, member)
end

return rooms
