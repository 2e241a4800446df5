const test = require('node:test');
const assert = require('node:assert/strict');
const { Accounts } = require('../src/accounts');

const PASSWORD = 'correct horse';

function withAnn(now) {
  const accounts = new Accounts(now);
  accounts.create('ann', PASSWORD);
  return accounts;
}

test('bad names and passwords are refused', () => {
  assert.throws(() => withAnn().create('no spaces', PASSWORD), { status: 422 });
  assert.throws(() => withAnn().create('bob', 'short'), { status: 422 });
  assert.throws(() => withAnn().create('ann', PASSWORD), { status: 409 });
});

test('guessing locks the account', () => {
  const accounts = withAnn();
  for (let i = 0; i < 10; i++) assert.throws(() => accounts.login('ann', 'a guess'));
  assert.throws(() => accounts.login('ann', PASSWORD), { status: 429 });
});

test('sessions expire', () => {
  let now = 0;
  const accounts = withAnn(() => now);
  const id = accounts.login('ann', PASSWORD);
  assert.equal(accounts.userOf(id).name, 'ann');
  now += 24 * 60 * 60 * 1000;
  assert.throws(() => accounts.userOf(id), { status: 401 });
});
