const { HttpError } = require('./errors');
const { cleanNote } = require('./validate');

const RANK = { viewer: 1, editor: 2, owner: 3 };

function roleOf(note, user) {
  if (note.owner === user.name) return 'owner';
  return note.shares.find((share) => share.name === user.name)?.role;
}

class Notes {
  constructor(notes = []) {
    this.byId = new Map(notes.map((note) => [note.id, note]));
    this.nextId = Math.max(0, ...this.byId.keys()) + 1;
  }

  create(user, input) {
    const note = { id: this.nextId, owner: user.name, ...cleanNote(input), shares: [], revision: 1 };
    this.nextId += 1;
    this.byId.set(note.id, note);
    return note;
  }

  // A note that the user cannot see is treated as one that does not exist.
  open(user, id, needed = 'viewer') {
    const note = this.byId.get(id);
    const role = note && roleOf(note, user);
    if (!role) throw new HttpError(404, 'no such note');
    if (RANK[role] < RANK[needed]) throw new HttpError(403, 'not allowed');
    return note;
  }

  list(user, { tag, page = 1, size = 10 } = {}) {
    const found = [...this.byId.values()]
      .filter((note) => roleOf(note, user))
      .filter((note) => !tag || note.tags.includes(tag));
    const start = (page - 1) * size;
    return { items: found.slice(start, start + size), total: found.length, more: start + size < found.length };
  }

  update(user, id, input, revision) {
    const note = this.open(user, id, 'editor');
    if (revision !== undefined && revision !== note.revision) throw new HttpError(412, 'the note has changed');
    Object.assign(note, cleanNote(input));
    note.revision += 1;
    return note;
  }

  remove(user, id) {
    this.open(user, id, 'owner');
    this.byId.delete(id);
  }

  share(user, id, name, role) {
    const note = this.open(user, id, 'owner');
    if (role !== 'viewer' && role !== 'editor') throw new HttpError(422, 'the role is viewer or editor');
    note.shares = note.shares.filter((share) => share.name !== name).concat({ name, role });
    return note;
  }
}

module.exports = { Notes };
