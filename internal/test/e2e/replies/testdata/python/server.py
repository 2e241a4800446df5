"""A service whose replies are full of noise. The file "changes" names the ways in which a pull request alters it."""

import itertools
import json
import os
import pathlib
import secrets
import time
import uuid
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CHANGES = pathlib.Path("changes").read_text().split() if os.path.exists("changes") else []
BOOT, STARTED = secrets.token_hex(4), int(time.time())
served, cache_reads = itertools.count(), itertools.count()


def pick(change, changed, usual):
    return changed if change in CHANGES else usual


class Handler(BaseHTTPRequestHandler):
    def send(self, status, body="", content_type="text/plain", **headers):
        self.send_response(status)
        headers = {"Content_Type": content_type, "X_Request_Id": uuid.uuid4().hex, "X_Served_By": BOOT, **headers}
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def send_json(self, status, value, **headers):
        self.send(status, json.dumps(value), "application/json", **headers)

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        now, client_port, host = datetime.now(timezone.utc), self.client_address[1], self.headers["Host"]
        prices = pick("swap", {"pen": 1000, "ink": 250, "pad": 90}, {"pen": 250, "ink": 1000, "pad": 90})
        path = self.path.split("?")[0]
        if path == "/status":
            self.send_json(200, {
                "pid": os.getpid(), "boot": BOOT, "started": STARTED, "now": time.time(), "served": next(served),
                "client_port": client_port, "port": self.server.server_port, "self": f"http://{host}/status",
                "roles": list({"admin", "editor"}), "state": "up", **pick("field", {"region": "eu"}, {}),
            })
        elif path == "/products":
            self.send_json(200, {"products": [{"name": n, "price": prices[n], "offer": secrets.token_hex(3)} for n in set(prices)]})
        elif path == "/orders":
            order = {"id": str(uuid.uuid4()), "created": str(now), "expires": (now + timedelta(days=30)).isoformat(timespec="seconds")}
            self.send_json(201, order, Location=f"http://{host}/orders/{order['id']}")
        elif path == "/login":
            cookie = f"sid={secrets.token_urlsafe()}; expires={self.date_time_string(time.time() + 3600)}"
            cookie += pick("cookie", "", "; HttpOnly")
            self.send(303, Set_Cookie=cookie, Location="/page?state=" + secrets.token_urlsafe())
        elif path == "/page":
            self.send(200, f"""<h1>Basket</h1>{pick("banner", "<p>Free delivery</p>", "")}
                <p>Made at {now.ctime()} for port {client_port}</p>
                <ul>{"".join(f"<li>{name}</li>" for name in set(prices))}</ul>
                <form method="post"><input type="hidden" name="csrf" value="{secrets.token_urlsafe()}"></form>
                <script nonce="{secrets.token_urlsafe(12)}">start()</script>""", "text/html")
        elif path == "/report":
            self.send(200, f"worker {BOOT} at {now:%H:%M:%S}: {pick('text', 13, 12)} EUR\ntags: {set(['new', 'sale'])}\n")
        elif path == "/admin":
            self.send(pick("access", 200, 401))
        elif path == "/search":
            time.sleep(pick("slow", 0.15, 0))
            self.send(200)
        elif path == "/cache":
            self.send(200 if next(cache_reads) else pick("cold", 500, 200))
        else:
            self.send(200)

    do_POST = do_GET

    def log_message(self, *args):
        pass


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
