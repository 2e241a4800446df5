return {
  title = "An upload is counted and not echoed",
  priority = "P1",
  endpoints = { "POST /upload" },
  run = function()
    local res = sigil.post("/upload", string.rep("x", 4096), { headers = { ["Content-Type"] = "text/plain" } })
    expect(res.status == 200)
    expect(res.json.bytes_received == 4096)
    expect(res.json.data == nil)
  end,
}
