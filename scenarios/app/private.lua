return {
  title = "A visitor who has not signed in sees nothing",
  priority = "P0",
  run = function()
    local res = sigil.get("/repos/acme/api", { follow_redirects = false })
    expect(res.status >= 300 and res.status < 400)
    expect(sigil.get("/metrics", { follow_redirects = false }).status ~= 200)
  end,
}
