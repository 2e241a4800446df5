return {
  title = "Base64 survives a round trip",
  priority = "P2",
  endpoints = { "GET /base64/{operation}/{data}" },
  run = function()
    local encoded = sigil.get("/base64/encode/merge-gate").body
    expect(encoded == "bWVyZ2UtZ2F0ZQ==")
    expect(sigil.get("/base64/decode/" .. encoded).body == "merge-gate")
  end,
}
