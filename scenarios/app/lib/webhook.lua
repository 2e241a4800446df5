-- Each signature is the HMAC-SHA256 of its body under the secret in .sigil/serve.sh.
local webhook = {
  opened = {
    body = '{"action":"opened","pull_request":{"number":1},"repository":{"id":7,"full_name":"acme/api"}}',
    signature = "a362a1566126f773d777a893bc6484f7e4f155c723216c73dd977ba06ed0fe04",
  },
  stranger = {
    body = '{"action":"opened","pull_request":{"number":1},"repository":{"id":7,"full_name":"stranger/api"}}',
    signature = "0aded9802490d034e83842cdb47837c97c6affebb889c28ec6ba5724dfe60a37",
  },
  malformed = {
    body = '{"action":',
    signature = "edb4edb040d2918e5bf1ab6e8c81645bce71f7822cae588d4466df722730ba1c",
  },
}

function webhook.send(delivery, signature)
  return sigil.post("/webhook", delivery.body, { headers = {
    ["Content-Type"] = "application/json",
    ["X-GitHub-Event"] = "pull_request",
    ["X-Hub-Signature-256"] = "sha256=" .. (signature or delivery.signature),
  } })
end

return webhook
