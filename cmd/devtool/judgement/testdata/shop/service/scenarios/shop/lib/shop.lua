local shop = {}

function shop.login(email, password)
  local res = sigil.post("/login", { email = email, password = password })
  expect(res.status == 200)
  return { headers = { Authorization = "Bearer " .. res.json.token } }
end

function shop.customer()
  local email = sigil.gen.sample(sigil.gen.email())
  expect(sigil.post("/users", { email = email, password = "correct horse" }).status == 201)
  return shop.login(email, "correct horse"), email
end

function shop.admin()
  return shop.login("admin@shop.test", "development")
end

function shop.product(price, stock, name)
  local res = sigil.post("/products", { name = name or "Item " .. math.random(1e9), price = price, stock = stock }, shop.admin())
  expect(res.status == 201)
  return res.json
end

function shop.order(customer, product, quantity, coupon)
  return sigil.post("/orders", { product = product.id, quantity = quantity, coupon = coupon }, customer)
end

return shop
