// Returns what is left of a payment, and the status to answer with.
exports.refund = function (user, owner, paid, amount) {
  if (user !== owner) {
    return [paid, 403];
  }
  if (amount > paid) {
    return [paid, 422];
  }
  return [paid - amount, 200];
};

// Shipping is free for large orders.
exports.shipping = function (total) {
  if (total >= 50) {
    return 0;
  }
  return 5;
};
