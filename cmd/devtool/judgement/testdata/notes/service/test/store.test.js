const test = require('node:test');
const assert = require('node:assert/strict');
const { migrate } = require('../src/store');

test('old data is migrated', () => {
  const old = { id: 1, owner: 'ann', title: 'Plan', text: 'Buy milk', tags: 'home,food', readers: [] };
  const [note] = migrate({ version: 1, notes: [old] }).notes;
  assert.equal(note.body, 'Buy milk');
  assert.deepEqual(note.tags, ['home', 'food']);
});

test('newer data is refused', () => {
  assert.throws(() => migrate({ version: 99, notes: [] }), /unknown version/);
});
