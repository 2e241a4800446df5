const test = require('node:test');
const assert = require('node:assert/strict');
const { Notes } = require('../src/notes');

const ann = { name: 'ann' };
const bob = { name: 'bob' };

function withNote() {
  const notes = new Notes();
  notes.create(ann, { title: 'Plan', body: 'Buy milk', tags: ['home'] });
  return notes;
}

test('a note needs a short title', () => {
  assert.throws(() => new Notes().create(ann, { title: ' ' }), { status: 422 });
  assert.throws(() => new Notes().create(ann, { title: 'x'.repeat(200) }), { status: 422 });
});

test('repeated tags are stored once', () => {
  assert.deepEqual(new Notes().create(ann, { title: 'Plan', tags: ['Home', 'home '] }).tags, ['home']);
});

test('notes are private', () => {
  assert.throws(() => withNote().open(bob, 1), { status: 404 });
  assert.equal(withNote().list(bob).total, 0);
});

test('a viewer reads and cannot write', () => {
  const notes = withNote();
  notes.share(ann, 1, 'bob', 'viewer');
  assert.equal(notes.open(bob, 1).title, 'Plan');
  assert.throws(() => notes.update(bob, 1, { title: 'Mine' }), { status: 403 });
});

test('a stale update is refused', () => {
  const notes = withNote();
  assert.equal(notes.update(ann, 1, { title: 'First' }, 1).revision, 2);
  assert.throws(() => notes.update(ann, 1, { title: 'Second' }, 1), { status: 412 });
});

test('lists are filtered by tag', () => {
  const notes = withNote();
  notes.create(ann, { title: 'Report', tags: ['work'] });
  assert.deepEqual(notes.list(ann, { tag: 'work' }).items.map((note) => note.title), ['Report']);
});
