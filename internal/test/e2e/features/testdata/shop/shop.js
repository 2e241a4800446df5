const orders = new Map();
const products = [{ name: 'pen', cents: 500 }];

function signedIn(action) {
  return (request) => (request.user ? action(request) : [401, { error: 'sign in' }]);
}

function owned(action) {
  return signedIn((request) => {
    const order = orders.get(request.id);
    if (!order) return [404, { error: 'no such order' }];
    return order.user === request.user ? action(order, request.body) : [403, { error: 'not yours' }];
  });
}

function create({ user }) {
  const order = { id: orders.size + 1, user, cents: 500, state: 'open' };
  orders.set(String(order.id), order);
  return [201, order];
}

function receipt(order) {
  return [200, { paid: order?.cents }];
}

function list() {
  return [200, { products, currency: 'EUR' }];
}

exports.routes = {
  'GET /': () => [200, {}],
  'GET /products': list,
  'GET /count': () => [200, { orders: orders.size }],
  'POST /reset': () => [200, { cleared: products.pop() }],
  'POST /export': () => process.exit(1),
  'POST /orders': signedIn(create),
  'GET /orders/:id': owned((order) => [200, order]),
  'GET /orders/:id/receipt': owned(receipt),
};
