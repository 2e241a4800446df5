const { HttpError } = require('./errors');
const { readJson, cookie, send } = require('./http');
const { routes } = require('./routes');

function createApp(accounts, notes) {
  const table = routes(accounts, notes);

  async function answer(req) {
    const url = new URL(`http://localhost${req.url}`);
    const id = Number(url.pathname.match(/\/(\d+)/)?.[1]);
    const route = table[`${req.method} ${url.pathname.replace(/\/\d+/, '/:id')}`];
    if (!route) throw new HttpError(404, 'no such route');
    const sid = cookie(req, 'sid');
    const user = route.open ? undefined : accounts.userOf(sid);
    const body = await readJson(req);
    return route.run({ user, sid, id, body, query: url.searchParams, headers: req.headers });
  }

  return async (req, res) => {
    try {
      send(res, await answer(req));
    } catch (error) {
      if (error instanceof HttpError) return send(res, { status: error.status, json: { error: error.message } });
      console.error(error);
      send(res, { status: 500, json: { error: 'internal error' } });
    }
  };
}

module.exports = { createApp };
