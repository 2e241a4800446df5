return {
  title = "Cookies are listed under one key",
  priority = "P1",
  endpoints = { "GET /cookies" },
  run = function()
    local res = sigil.get("/cookies", { headers = { Cookie = "theme=dark" } })
    expect(res.status == 200)
    expect(res.json.cookies ~= nil)
    expect(res.json.cookies.theme == "dark")
  end,
}
