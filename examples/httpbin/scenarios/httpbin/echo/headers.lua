return {
  title = "Request headers are echoed",
  priority = "P1",
  endpoints = { "GET /headers" },
  run = function()
    local res = sigil.get("/headers", { headers = { ["X-Request-Id"] = "req-17" } })
    expect(res.status == 200)
    expect(res.json.headers["X-Request-Id"][1] == "req-17")
  end,
}
