const test = require('node:test');
const assert = require('node:assert/strict');
const { Readable } = require('node:stream');
const { Accounts } = require('../src/accounts');
const { createApp } = require('../src/app');
const { Notes } = require('../src/notes');

// Returns a function that sends requests as a member who is logged in.
function client() {
  const accounts = new Accounts();
  accounts.create('ann', 'correct horse');
  const session = `sid=${accounts.login('ann', 'correct horse')}`;
  const app = createApp(accounts, new Notes());
  return async (method, url, body, headers = { cookie: session }) => {
    const req = Object.assign(Readable.from(body ? [Buffer.from(JSON.stringify(body))] : []), { method, url, headers });
    const reply = {};
    await app(req, {
      writeHead: (status, sent) => Object.assign(reply, { status, headers: sent }),
      end: (text) => Object.assign(reply, { text }),
    });
    return reply;
  };
}

test('notes need a login', async () => {
  assert.equal((await client()('GET', '/notes', null, {})).status, 401);
});

test('a note is created and read', async () => {
  const send = client();
  assert.equal((await send('POST', '/notes', { title: 'Plan' })).status, 201);
  assert.equal(JSON.parse((await send('GET', '/notes/1')).text).title, 'Plan');
});

test('a huge page is refused', async () => {
  assert.equal((await client()('GET', '/notes?size=1000')).status, 400);
});

test('stats are for admins', async () => {
  assert.equal((await client()('GET', '/admin/stats')).status, 403);
});
