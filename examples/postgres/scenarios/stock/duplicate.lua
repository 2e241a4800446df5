return {
  title = "A name can be added once",
  priority = "P1",
  run = function()
    expect(sigil.post("/items", { name = "tea", count = 1 }).status == 200)
    expect(sigil.post("/items", { name = "tea", count = 2 }).status == 409)
  end,
}
