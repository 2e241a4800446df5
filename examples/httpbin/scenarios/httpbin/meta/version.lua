return {
  title = "The service says what it is",
  priority = "P0",
  endpoints = { "GET /version" },
  run = function()
    local res = sigil.get("/version")
    --- The version endpoint exists.
    expect(res.status == 200)
    expect(res.json.service == "go-httpbin")
  end,
}
