const assert = require("node:assert");
const { test } = require("node:test");
const { refund, shipping } = require("../shop.js");

test("refund", () => {
  assert.equal(refund("ann", "ann", 10, 3)[0], 7);
});

test("stranger", () => {
  assert.equal(refund("bob", "ann", 10, 3)[1], 403);
});

test("shipping", () => {
  assert.equal(shipping(10), 5);
});
