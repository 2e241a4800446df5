return {
  title = "Anyone can see the rooms",
  priority = "P1",
  run = function()
    expect(sigil.get("/rooms?limit=3").json[1].name == "Library")
    expect(sigil.get("/rooms/2").json.seats == 40)
  end,
}
