return {
  order = function()
    local ann = sigil.session({ headers = { ["X-User"] = "ann" } })
    local made = ann.post("/orders", {})
    expect(made.status == 201)
    return ann, "/orders/" .. made.json.id
  end,
}
