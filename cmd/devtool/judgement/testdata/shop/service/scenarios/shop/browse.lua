return {
  title = "Anyone can browse the catalogue",
  priority = "P0",
  run = function()
    local res = sigil.get("/products", { query = { limit = 4 } })
    expect(res.status == 200)
    expect(res.json[1].name == "Green tea")
    expect(sigil.get("/products/2").json.name == "Teapot")
  end,
}
