return {
  title = "The service answers with the status that was asked for",
  priority = "P0",
  endpoints = { "GET /status/{code}" },
  run = function()
    for _, code in ipairs({ 201, 204, 404, 418, 503 }) do
      expect(sigil.get("/status/" .. code).status == code)
    end
    --- A status that is not a number is refused.
    expect(sigil.get("/status/teapot").status == 400)
  end,
}
