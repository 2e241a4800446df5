local shop = {}

function shop.register()
  local name = sigil.gen.sample(sigil.gen.email())
  local res = sigil.post("/users", { name = name, password = "open sesame" })
  expect(res.status == 201)
  return { headers = { Authorization = "Bearer " .. res.json.token } }
end

return shop
