const { HttpError } = require('./errors');

const MAX_BYTES = 64 * 1024;

async function readJson(req) {
  const chunks = [];
  let size = 0;
  for await (const chunk of req) {
    size += chunk.length;
    if (size > MAX_BYTES) throw new HttpError(413, 'too large');
    chunks.push(chunk);
  }
  let value;
  try {
    value = JSON.parse(Buffer.concat(chunks).toString() || '{}');
  } catch {
    throw new HttpError(400, 'the body is not JSON');
  }
  if (value === null || typeof value !== 'object') throw new HttpError(400, 'the body is not an object');
  return value;
}

function cookie(req, wanted) {
  for (const pair of (req.headers.cookie || '').split(';')) {
    const [name, value] = pair.trim().split('=');
    if (name === wanted) return value;
  }
  return undefined;
}

function sessionCookie(id, seconds) {
  return `sid=${id}; Path=/; Max-Age=${seconds}; HttpOnly; SameSite=Lax`;
}

function send(res, { status = 200, headers = {}, json, text }) {
  res.writeHead(status, {
    'Content-Type': text === undefined ? 'application/json' : 'text/plain; charset=utf-8',
    'Cache-Control': 'private, no-store',
    'X-Content-Type-Options': 'nosniff',
    ...headers,
  });
  res.end(text ?? JSON.stringify(json));
}

module.exports = { readJson, cookie, sessionCookie, send };
