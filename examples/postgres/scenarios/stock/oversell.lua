return {
  title = "No more can be taken than is in stock",
  priority = "P0",
  run = function()
    sigil.post("/items", { name = "tea", count = 3 })
    expect(sigil.post("/take", { name = "tea", count = 2 }).json.count == 1)
    expect(sigil.post("/take", { name = "tea", count = 2 }).status == 409)
  end,
}
