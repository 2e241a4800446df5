local reply = require("lib.reply")

return {
  title = "Basic authentication takes only the right password",
  priority = "P0",
  endpoints = { "GET /basic-auth/{user}/{password}" },
  run = function()
    local path = "/basic-auth/user/secret"
    local anonymous = sigil.get(path)
    expect(anonymous.status == 401)
    expect(reply.contains(anonymous.headers["www-authenticate"], "Basic"))
    --- The password "wrong" is refused.
    expect(sigil.get(path, { headers = { Authorization = "Basic dXNlcjp3cm9uZw==" } }).status == 401)
    local res = sigil.get(path, { headers = { Authorization = "Basic dXNlcjpzZWNyZXQ=" } })
    --- The password "secret" is accepted.
    expect(res.status == 200)
    expect(res.json.user == "user")
  end,
}
