-- The steps that several scenarios share.
local shop = {}

function shop.token(page)
  return page:select("input[name=csrf_token]")[1].attrs.value
end

-- Returns a customer's browser, and the page that it has come to.
function shop.sign_in(name, password)
  local browser = sigil.session()
  local form = { name = name, password = password or "dummy-password", csrf_token = shop.token(browser.get("/login")) }
  local page = browser.post("/login", nil, { form = form })
  return browser, page
end

-- Has Ann order some posters, and returns her browser and the order's page.
function shop.order(quantity)
  sigil.stub("payments"):on("POST", "/charges", { status = 201 })
  local browser, catalogue = shop.sign_in("ann")
  local page = browser.post("/orders", nil, { form = { product = "poster", quantity = quantity, csrf_token = shop.token(catalogue) } })
  return browser, page
end

function shop.reference(page)
  return page:select("#reference")[1].text
end

return shop
