local shop = require("lib.shop")

return {
  title = "Search results come in pages",
  priority = "P1",
  run = function()
    local word = "blend" .. math.random(1e9)
    for i = 1, 3 do
      shop.product(500, 1, word .. " no. " .. i)
    end
    expect(#sigil.get("/products", { query = { q = word, limit = 2 } }).json == 2)
    expect(#sigil.get("/products", { query = { q = word, limit = 2, offset = 2 } }).json == 1)
  end,
}
