return {
  title = "A bearer token is required and echoed",
  priority = "P1",
  endpoints = { "GET /bearer" },
  run = function()
    expect(sigil.get("/bearer").status == 401)
    local res = sigil.get("/bearer", { headers = { Authorization = "Bearer example-token" } })
    expect(res.status == 200)
    expect(res.json.token == "example-token")
  end,
}
