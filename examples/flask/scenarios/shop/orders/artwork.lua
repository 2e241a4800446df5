local shop = require("lib.shop")

return {
  title = "A customer uploads a PNG image, and nothing else",
  priority = "P1",
  run = function()
    local browser, page = shop.order(1)
    local function upload(file)
      local action = page:select("main form")[1].attrs.action
      return browser.post(action, nil, { multipart = { artwork = file, csrf_token = shop.token(page) } })
    end

    local refused = upload({ filename = "cat.png", content = "<script></script>", content_type = "image/png" })
    expect(refused.status == 415 and #refused:select("img") == 0)

    local png = sigil.hex.decode("89504e470d0a1a0a0000000d49484452")
    local image = upload({ filename = "cat.png", content = png, content_type = "image/png" }):select("img")[1]
    expect(browser.get(image.attrs.src).body == png)
  end,
}
