return {
  title = "Random bytes repeat under the same seed",
  priority = "P2",
  endpoints = { "GET /bytes/{n}" },
  run = function()
    local bytes = sigil.get("/bytes/64?seed=7").body
    expect(#bytes == 64)
    expect(sigil.get("/bytes/64?seed=7").body == bytes)
    expect(sigil.get("/bytes/64?seed=8").body ~= bytes)
  end,
}
