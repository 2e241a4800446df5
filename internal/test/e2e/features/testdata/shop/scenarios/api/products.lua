return {
  priority = "P1",
  run = function()
    expect(sigil.get("/products").json.products[1].name == "pen")
  end,
}
