const http = require('node:http');
const { routes } = require('./shop');

http.createServer(async (req, res) => {
  let text = '';
  for await (const chunk of req) text += chunk;
  const [, first, id, last] = req.url.split('?')[0].split('/');
  const route = routes[[`${req.method} /${first}`, id && ':id', last].filter(Boolean).join('/')];
  let body = {};
  try {
    body = JSON.parse(text) ?? {};
  } catch {}
  const [status, reply] = route ? await route({ user: req.headers['x-user'], id, body }) : [404, { error: 'no such route' }];
  res.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
}).listen(process.env.PORT, '127.0.0.1');
