return {
  title = "A GET echoes its query, repeated keys included",
  priority = "P0",
  endpoints = { "GET /get" },
  run = function()
    local res = sigil.get("/get?colour=red&colour=blue&city=K%C3%B6ln")
    expect(res.status == 200)
    expect(res.json.args.colour[1] == "red")
    expect(res.json.args.colour[2] == "blue")
    --- Percent-encoded UTF-8 is decoded.
    expect(res.json.args.city[1] == "Köln")
  end,
}
