import { createServer } from "node:http";
import shop from "./shop.js";

createServer((req, res) => {
  if (req.url.includes("express")) {
    res.end(String(20));
    return;
  }
  res.end(String(shop.shipping(50)));
}).listen(process.env.PORT, "127.0.0.1");
