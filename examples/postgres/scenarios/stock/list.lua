return {
  title = "An added item is listed",
  priority = "P1",
  run = function()
    expect(sigil.post("/items", { name = "baker's yeast", count = 3 }).status == 200)
    local items = sigil.get("/items").json
    expect(#items == 1)
    expect(items[1].name == "baker's yeast")
  end,
}
