local notes = {}

function notes.session(res)
  return { headers = { Cookie = "sid=" .. res.cookies.sid } }
end

function notes.member()
  local name = "user" .. math.random(1e9)
  local res = sigil.post("/signup", { name = name, password = "correct horse" })
  expect(res.status == 201)
  return notes.session(res), name
end

function notes.write(member, title, tags)
  local res = sigil.post("/notes", { title = title, body = "Some text", tags = tags }, member)
  expect(res.status == 201)
  return "/notes/" .. res.json.id
end

return notes
