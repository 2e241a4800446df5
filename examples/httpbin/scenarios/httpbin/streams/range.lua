return {
  title = "A range request gets only that range",
  priority = "P1",
  endpoints = { "GET /range/{n}" },
  run = function()
    local res = sigil.get("/range/26", { headers = { Range = "bytes=2-5" } })
    expect(res.status == 206)
    expect(res.headers["content-range"] == "bytes 2-5/26")
    expect(res.body == "cdef")
  end,
}
