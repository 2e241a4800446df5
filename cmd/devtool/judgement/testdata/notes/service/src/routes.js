const { SESSION_SECONDS } = require('./accounts');
const { HttpError } = require('./errors');
const { sessionCookie } = require('./http');
const { integer } = require('./validate');

function withTag(note, status = 200) {
  return { status, json: note, headers: { ETag: `"${note.revision}"` } };
}

function fileName(title) {
  return `${title.replace(/[^\w-]+/g, '_')}.txt`;
}

function routes(accounts, notes) {
  function login({ body }) {
    const id = accounts.login(body.name, body.password);
    return { json: { name: body.name }, headers: { 'Set-Cookie': sessionCookie(id, SESSION_SECONDS) } };
  }

  function signup({ body }) {
    accounts.create(body.name, body.password);
    return { ...login({ body }), status: 201 };
  }

  function logout({ sid }) {
    accounts.logout(sid);
    return { status: 204, headers: { 'Set-Cookie': sessionCookie('', 0) } };
  }

  function list({ user, query }) {
    const page = integer(query.get('page'), 1, 1, 10000);
    const size = integer(query.get('size'), 10, 1, 25);
    return { json: notes.list(user, { tag: query.get('tag'), page, size }) };
  }

  function update({ user, id, body, headers }) {
    const match = headers['if-match'];
    const revision = match === undefined ? undefined : Number(match.replaceAll('"', ''));
    return withTag(notes.update(user, id, body, revision));
  }

  function remove({ user, id }) {
    notes.remove(user, id);
    return { status: 204 };
  }

  function share({ user, id, body }) {
    if (!accounts.users.has(body.name)) throw new HttpError(422, 'no such user');
    return { json: notes.share(user, id, body.name, body.role) };
  }

  function download({ user, id }) {
    const note = notes.open(user, id);
    const headers = { 'Content-Disposition': `attachment; filename="${fileName(note.title)}"` };
    return { text: `${note.title}\n\n${note.body}\n`, headers };
  }

  function stats({ user }) {
    if (user.role !== 'admin') throw new HttpError(403, 'for admins only');
    return { json: { users: accounts.users.size, notes: notes.byId.size } };
  }

  return {
    'GET /health': { open: true, run: () => ({ json: { ok: true } }) },
    'POST /signup': { open: true, run: signup },
    'POST /login': { open: true, run: login },
    'POST /logout': { run: logout },
    'GET /me': { run: ({ user }) => ({ json: { name: user.name, role: user.role } }) },
    'GET /notes': { run: list },
    'POST /notes': { run: ({ user, body }) => withTag(notes.create(user, body), 201) },
    'GET /notes/:id': { run: ({ user, id }) => withTag(notes.open(user, id)) },
    'PUT /notes/:id': { run: update },
    'DELETE /notes/:id': { run: remove },
    'POST /notes/:id/shares': { run: share },
    'GET /notes/:id/export': { run: download },
    'GET /admin/stats': { run: stats },
  };
}

module.exports = { routes };
