// A service whose replies are full of noise. The file "changes" names the ways in which a pull request alters it.
const crypto = require("crypto");
const fs = require("fs");
const http = require("http");

const changes = fs.existsSync("changes") ? fs.readFileSync("changes", "utf8").split(/\s+/) : [];
const pick = (change, changed, usual) => (changes.includes(change) ? changed : usual);
const token = () => crypto.randomBytes(24).toString("base64");
const anyOrder = (items) => items.map((item) => [Math.random(), item]).sort((a, b) => a[0] - b[0]).map(([, item]) => item);

const boot = crypto.randomUUID();
const started = new Date();
const roles = anyOrder(["admin", "editor"]);
let served = 0;
let warm = false;

http.createServer((req, res) => {
  const now = new Date();
  const clientPort = req.socket.remotePort;
  const send = (status, type, body, headers = {}) =>
    res.writeHead(status, { "Content-Type": type, "X-Request-Id": crypto.randomUUID(), "X-Served-By": boot, ...headers }).end(body);
  const json = (status, value, headers) => send(status, "application/json", JSON.stringify(value), headers);
  const prices = pick("swap", { pen: 1000, ink: 250, pad: 90 }, { pen: 250, ink: 1000, pad: 90 });
  switch (req.url.split("?")[0]) {
    case "/status":
      return json(200, {
        pid: process.pid, boot, started, now: now.getTime(), uptime: process.uptime(), served: ++served, client_port: clientPort,
        port: req.socket.localPort, self: `http://${req.headers.host}/status`, roles, state: "up", ...pick("field", { region: "eu" }, {}),
      });
    case "/products":
      return json(200, { products: anyOrder(Object.entries(prices)).map(([name, price]) => ({ name, price, offer: token() })) });
    case "/orders": {
      const id = crypto.randomUUID();
      return json(201, { id, created: now, expires: new Date(+now + 30 * 864e5) }, { Location: `http://${req.headers.host}/orders/${id}` });
    }
    case "/login":
      return send(303, "text/plain", "", {
        "Set-Cookie": `sid=${token()}; Expires=${new Date(+now + 36e5).toUTCString()}${pick("cookie", "", "; HttpOnly")}`,
        Location: `/page?state=${encodeURIComponent(token())}`,
      });
    case "/page":
      return send(200, "text/html", `<h1>Basket</h1>${pick("banner", "<p>Free delivery</p>", "")}
        <p>Made at ${now} for port ${clientPort}</p>
        <ul>${anyOrder(Object.keys(prices)).map((name) => `<li>${name}</li>`).join("")}</ul>
        <form method="post"><input type="hidden" name="csrf" value="${token()}"></form><script nonce="${token()}">start()</script>`);
    case "/report":
      return send(200, "text/plain",
        `worker ${boot} at ${now.toISOString()}: ${pick("text", 13, 12)} EUR\ntags: ${anyOrder(["new", "sale"])}\n`);
    case "/admin":
      return send(pick("access", 200, 401), "text/plain", "");
    case "/search":
      return setTimeout(() => send(200, "text/plain", ""), pick("slow", 150, 0));
    case "/cache": {
      const status = warm ? 200 : pick("cold", 500, 200);
      warm = true;
      return send(status, "text/plain", "");
    }
    default:
      return send(200, "text/plain", "");
  }
}).listen(process.env.PORT, "127.0.0.1");
