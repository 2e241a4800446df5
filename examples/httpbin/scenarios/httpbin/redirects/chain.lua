return {
  title = "A chain of redirects counts down to /get",
  priority = "P1",
  endpoints = { "GET /relative-redirect/{n}" },
  run = function()
    local first = sigil.get("/relative-redirect/3", { follow_redirects = false })
    expect(first.status == 302)
    expect(first.headers.location == "/relative-redirect/2")
    local last = sigil.get("/relative-redirect/3", { follow_redirects = true })
    expect(last.status == 200)
    expect(string.sub(last.json.url, -4) == "/get")
  end,
}
