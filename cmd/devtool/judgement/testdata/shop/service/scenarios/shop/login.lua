local shop = require("lib.shop")

return {
  title = "A customer logs in and out",
  priority = "P0",
  run = function()
    local customer, email = shop.customer()
    expect(sigil.post("/login", { email = email, password = "a wrong guess" }).status == 401)
    expect(sigil.get("/orders", customer).status == 200)
    expect(sigil.post("/logout", {}, customer).status == 200)
    expect(sigil.get("/orders", customer).status == 401)
  end,
}
