const fs = require('node:fs');
const path = require('node:path');

const STARTER = path.join(__dirname, '..', 'data', 'starter.json');

function splitTags(notes) {
  return notes.map(({ text, tags, ...note }) => ({ ...note, body: text, tags: tags ? tags.split(',') : [] }));
}

function addRoles(notes) {
  return notes.map(({ readers, ...note }) => ({
    ...note,
    shares: readers.map((name) => ({ name, role: 'viewer' })),
    revision: 1,
  }));
}

// MIGRATIONS[i] takes version i + 1 to the next.
const MIGRATIONS = [splitTags, addRoles];

function migrate({ version, notes }) {
  if (!(version >= 1 && version <= MIGRATIONS.length + 1)) throw new Error(`unknown version ${version}`);
  for (const step of MIGRATIONS.slice(version - 1)) notes = step(notes);
  return { version: MIGRATIONS.length + 1, notes };
}

function load(file = STARTER) {
  return migrate(JSON.parse(fs.readFileSync(file, 'utf8')));
}

module.exports = { load, migrate };
