# Starts the twin on the sandbox's own loopback, and the App on top of it. Every secret here is a dummy.
set -eu
export GITHUB_API_URL=http://127.0.0.1:9000 SIGIL_WEBHOOK_SECRET=dummy SIGIL_APP_CLIENT_ID=dummy SIGIL_APP_CLIENT_SECRET=dummy
.bin/sigil-ci twin --listen 127.0.0.1:9000 &
app=$(curl -fsS --retry 9 --retry-delay 1 --retry-connrefused -H 'Authorization: Bearer twin-owner' "$GITHUB_API_URL/__twin/apps" -d '{"name": "gate", "owners": ["acme"]}')
field() { printf %s "$app" | python3 -c 'import json, sys; print(json.load(sys.stdin)[sys.argv[1]])' "$1"; }
SIGIL_APP_ID=$(field id) SIGIL_APP_PRIVATE_KEY=$(field pem) AGE_KEY=$(cat internal/test/e2e/testdata/compat/dummy-identity.txt) \
  exec .bin/sigil-ci serve --listen "127.0.0.1:$PORT" --public-url https://sigil.example.com --data-dir "$HOME/data" --owner acme
