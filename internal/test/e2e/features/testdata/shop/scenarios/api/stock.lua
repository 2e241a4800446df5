return {
  priority = "P1",
  run = function()
    expect(sigil.get("/count").status == 200)
  end,
}
