local reply = require("lib.reply")

return {
  title = "A cookie is set out of the reach of scripts",
  priority = "P1",
  endpoints = { "GET /cookies/set" },
  run = function()
    local res = sigil.get("/cookies/set?theme=dark", { follow_redirects = false })
    expect(res.status == 302)
    expect(res.headers.location == "/cookies")
    expect(reply.contains(res.headers["set-cookie"], "theme=dark"))
    expect(reply.contains(res.headers["set-cookie"], "HttpOnly"))
  end,
}
