return {
  title = "A malformed JSON body is refused",
  priority = "P1",
  endpoints = { "POST /post" },
  run = function()
    local res = sigil.post("/post", '{"cents":', { headers = { ["Content-Type"] = "application/json" } })
    expect(res.status == 400)
  end,
}
