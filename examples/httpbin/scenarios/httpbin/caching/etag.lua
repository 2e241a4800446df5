return {
  title = "Conditional requests honour the entity tag",
  priority = "P1",
  endpoints = { "GET /etag/{etag}" },
  run = function()
    local res = sigil.get("/etag/v1")
    expect(res.status == 200)
    expect(res.headers.etag == '"v1"')
    expect(sigil.get("/etag/v1", { headers = { ["If-None-Match"] = '"v1"' } }).status == 304)
    expect(sigil.get("/etag/v1", { headers = { ["If-Match"] = '"v0"' } }).status == 412)
  end,
}
