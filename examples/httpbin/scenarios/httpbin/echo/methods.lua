return {
  title = "Each method's endpoint takes that method and not another",
  priority = "P1",
  endpoints = { "PATCH /patch", "DELETE /delete", "POST /post" },
  run = function()
    expect(sigil.patch("/patch", { done = true }).json.method == "PATCH")
    expect(sigil.delete("/delete").json.method == "DELETE")
    expect(sigil.get("/post").status == 405)
  end,
}
