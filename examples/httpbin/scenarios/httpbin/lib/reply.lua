-- Ways to read a reply that several scenarios share.
local reply = {}

-- The media type, without parameters such as the charset.
function reply.media_type(res)
  return (string.match(res.headers["content-type"] or "", "^[^;]*"))
end

-- The values of a body that holds one JSON document a line.
function reply.json_lines(res)
  local values = {}
  for line in string.gmatch(res.body, "[^\n]+") do
    values[#values + 1] = sigil.json.decode(line)
  end
  return values
end

-- Whether the text holds the fragment, taken literally.
function reply.contains(text, fragment)
  return string.find(text or "", fragment, 1, true) ~= nil
end

return reply
