return {
  priority = "P0",
  awaiting = "exports",
  tags = { "billing" },
  run = function()
    expect(sigil.post("/export", {}).status == 200)
  end,
}
