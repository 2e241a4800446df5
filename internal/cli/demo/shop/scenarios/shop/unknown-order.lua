return {
  title = "An unknown order is not found",
  priority = "P2",
  run = function()
    expect(sigil.get("/orders/999999").status == 404)
  end,
}
