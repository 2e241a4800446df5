return {
  title = "A POST echoes its JSON body",
  priority = "P0",
  endpoints = { "POST /post" },
  run = function()
    local res = sigil.post("/post", { cents = 500, items = { "tea", "milk" } })
    expect(res.status == 200)
    expect(res.json.json.cents == 500)
    expect(res.json.json.items[2] == "milk")
  end,
}
