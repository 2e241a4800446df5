return {
  title = "A PUT echoes its form fields",
  priority = "P1",
  endpoints = { "PUT /put" },
  run = function()
    local res = sigil.put("/put", "note=two+words", {
      headers = { ["Content-Type"] = "application/x-www-form-urlencoded" },
    })
    expect(res.status == 200)
    expect(res.json.form.note[1] == "two words")
  end,
}
