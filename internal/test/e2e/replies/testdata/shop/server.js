// A shop with logins, state, counters, random ids and times.
const crypto = require('crypto');
const http = require('http');

const BULK = 37;
const startedAs = crypto.randomBytes(3).toString('hex');
const users = new Map();
const sessions = new Map();
const orders = new Map();
const products = [{ name: 'pen', price: 3 }, { name: 'ink', price: 8 }, { name: 'pad', price: 5 }];

function userOf(req) {
  const token = (req.headers.authorization || '').replace('Bearer ', '');
  return sessions.get(token);
}

function register({ body }) {
  if (typeof body.name !== 'string' || typeof body.password !== 'string') return [400, { error: 'name and password' }];
  if (users.has(body.name)) return [409, { error: 'taken' }];
  users.set(body.name, body.password);
  const token = crypto.randomBytes(16).toString('hex');
  sessions.set(token, body.name);
  return [201, { token }];
}

function logout({ req }) {
  sessions.delete(req.headers.authorization.replace('Bearer ', ''));
  return [200, {}];
}

async function listProducts({ req, query }) {
  if (!req.headers['x-api-key']) return [401, { error: 'no key' }];
  const limit = Number(query.get('limit') ?? 10);
  if (!Number.isInteger(limit)) return [400, { error: 'limit' }];
  return [200, { products: products.slice(0, limit), startedAs }];
}

function createOrder({ user, body }) {
  const product = products.find((p) => p.name === body.product);
  if (!product || !Number.isInteger(body.count) || body.count < 1) return [400, { error: 'product and count' }];
  const discount = body.count >= BULK ? 10 : 0;
  const total = product.price * body.count - discount;
  const order = { id: orders.size + 1, user, total, state: 'open', at: new Date(), code: crypto.randomInt(1e6) };
  orders.set(String(order.id), order);
  return [201, order];
}

function showOrder({ user, id }) {
  const order = orders.get(id);
  if (!order) return [404, { error: 'not found' }];
  if (order.user !== user) return [403, { error: 'not yours' }];
  return [200, order];
}

function payOrder({ user, id }) {
  const order = orders.get(id);
  if (!order || order.user !== user) return [404, { error: 'not found' }];
  if (order.state !== 'open') return [409, { error: 'not open' }];
  order.state = 'paid';
  return [200, order];
}

function account({ req }) {
  const name = req.headers['x-user'];
  if (!name) return [401, { error: 'who?' }];
  return [200, { name, orders: orders.size }];
}

const routes = [
  ['GET /health', () => [200, {}]],
  ['GET /products', listProducts],
  ['GET /account', account],
  ['POST /users', register],
  ['POST /logout', logout, true],
  ['POST /orders', createOrder, true],
  ['GET /orders/:id', showOrder, true],
  ['POST /orders/:id/pay', payOrder, true],
];

async function answer(req, text) {
  const url = new URL(req.url, 'http://shop');
  for (const [pattern, handler, needsUser] of routes) {
    const match = `${req.method} ${url.pathname}`.match(`^${pattern.replace(':id', '([^/]+)')}$`);
    if (!match) continue;
    const user = userOf(req);
    if (needsUser && !user) return [401, { error: 'sign in' }];
    let body;
    try {
      body = JSON.parse(text || '{}') ?? {};
    } catch {
      return [400, { error: 'no JSON' }];
    }
    return handler({ req, user, body, id: match[1], query: url.searchParams });
  }
  return [404, { error: 'not found' }];
}

http.createServer(async (req, res) => {
  let text = '';
  for await (const chunk of req) text += chunk;
  const [status, body] = await answer(req, text).catch(() => [500, { error: 'internal' }]);
  res.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
}).listen(process.env.PORT, '127.0.0.1');
