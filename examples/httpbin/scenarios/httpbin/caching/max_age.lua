return {
  title = "A reply can be cached for the time that was asked for",
  priority = "P2",
  endpoints = { "GET /cache/{seconds}" },
  run = function()
    local res = sigil.get("/cache/60")
    expect(res.status == 200)
    expect(res.headers["cache-control"] == "public, max-age=60")
  end,
}
