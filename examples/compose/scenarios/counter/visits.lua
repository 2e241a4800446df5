return {
  title = "Each page has a count of its own",
  priority = "P0",
  run = function()
    local page = "/visits/" .. math.random(1e9)
    expect(sigil.post(page).body == "1")
    expect(sigil.post(page).body == "2")
    expect(sigil.post(page .. "-other").body == "1")
  end,
}
