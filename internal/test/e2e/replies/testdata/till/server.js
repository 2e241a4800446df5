const { randomUUID } = require('crypto');

async function pay(path, body) {
  const reply = await fetch(process.env.PAYMENTS + path, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'idempotency-key': randomUUID() },
    body: JSON.stringify(body),
  });
  console.log('paid', body, reply.status);
  return reply.status;
}

async function order({ count, note }) {
  if (!Number.isInteger(count) || count < 1) return [400, {}];
  const discount = count >= 37 ? 100 : 0;
  const amount = 250 * count - discount;
  const status = await pay('/charges', { amount, currency: 'eur', note, at: new Date() });
  return status === 201 ? [201, {}] : [502, { status }];
}

const routes = {
  'POST /orders': order,
};

pay('/hello', {}).then((status) => {
  if (status !== 501) process.exit(1);
  require('http').createServer(async (req, res) => {
    const body = await new Response(req).json().catch(() => null);
    const route = routes[`${req.method} ${req.url.split('?')[0]}`];
    const [status, reply] = route ? await route(body ?? {}) : [404, {}];
    res.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  }).listen(process.env.PORT);
});
