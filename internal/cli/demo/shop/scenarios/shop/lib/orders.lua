local orders = {}

function orders.create(cents)
  local res = sigil.post("/orders", { cents = cents })
  expect(res.status == 201)
  return "/orders/" .. res.json.id
end

return orders
