"""A stock list. Its rules are constraints in schema.sql."""

import json
import os
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Each statement gives one JSON value. psql quotes the request's fields into :'name' and :'count'.
ROUTES = {
    "GET /health": "SELECT '{}'",
    "GET /items": "SELECT coalesce(json_agg(items ORDER BY name), '[]') FROM items",
    "POST /items": "INSERT INTO items VALUES (:'name', :'count') RETURNING to_json(items)",
    "POST /take": "UPDATE items SET count = count - :'count' WHERE name = :'name' RETURNING to_json(items)",
    "POST /test/reset": "TRUNCATE items; SELECT '{}'",
}
CONSTRAINT_VIOLATED = "ERROR:  23"


def run(statement, fields):
    command = ["psql", "-XqAt", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=sqlstate"]
    command += [f"--set={key}={fields[key]}" for key in ("name", "count") if key in fields]
    done = subprocess.run(command, input=statement, capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        return 409 if CONSTRAINT_VIOLATED in done.stderr else 500, json.dumps({"error": done.stderr.strip()})
    return (200, done.stdout) if done.stdout else (404, "{}")


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        fields = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        statement = ROUTES.get(f"{self.command} {self.path}")
        status, body = run(statement, fields) if statement else (404, "{}")
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_POST = answer


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
