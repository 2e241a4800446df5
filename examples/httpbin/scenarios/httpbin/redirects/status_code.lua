return {
  title = "A redirect uses the status that was asked for",
  priority = "P2",
  endpoints = { "GET /redirect-to" },
  run = function()
    local res = sigil.get("/redirect-to?url=/get&status_code=307", { follow_redirects = false })
    expect(res.status == 307)
    expect(res.headers.location == "/get")
    --- A status that is no redirect is refused.
    expect(sigil.get("/redirect-to?url=/get&status_code=200", { follow_redirects = false }).status == 400)
  end,
}
