return { priority = "P1", run = function()
  expect(sigil.get("/products", { query = { limit = 2 }, headers = { ["X-Api-Key"] = sigil.env("KEY") } }).status == 200)
  expect(sigil.get("/account", { headers = { ["X-User"] = "ann" } }).status == 200)
end }
