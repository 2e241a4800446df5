const crypto = require('node:crypto');
const { HttpError } = require('./errors');

const SESSION_SECONDS = 8 * 60 * 60;
const MAX_FAILURES = 5;
const ROUNDS = 200;

function hash(password, salt) {
  return crypto.pbkdf2Sync(password, salt, ROUNDS, 32, 'sha256');
}

class Accounts {
  constructor(now = Date.now) {
    this.now = now;
    this.users = new Map();
    this.sessions = new Map();
  }

  create(name, password, role = 'member') {
    if (typeof name !== 'string' || !/^[a-z0-9]{3,20}$/.test(name)) {
      throw new HttpError(422, 'a name is 3 to 20 letters or digits');
    }
    if (typeof password !== 'string' || password.length < 10) {
      throw new HttpError(422, 'a password has at least 10 characters');
    }
    if (this.users.has(name)) throw new HttpError(409, 'that name is taken');
    const salt = crypto.randomBytes(16);
    this.users.set(name, { name, role, salt, hash: hash(password, salt), failures: 0 });
  }

  login(name, password) {
    const user = this.users.get(name);
    if (!user || typeof password !== 'string') throw new HttpError(401, 'wrong credentials');
    if (user.failures >= MAX_FAILURES) throw new HttpError(429, 'the account is locked');
    if (!crypto.timingSafeEqual(user.hash, hash(password, user.salt))) {
      user.failures += 1;
      throw new HttpError(401, 'wrong credentials');
    }
    user.failures = 0;
    const id = crypto.randomBytes(18).toString('hex');
    this.sessions.set(id, { name, expires: this.now() + SESSION_SECONDS * 1000 });
    return id;
  }

  userOf(id) {
    const session = this.sessions.get(id);
    if (!session || session.expires <= this.now()) throw new HttpError(401, 'log in first');
    return this.users.get(session.name);
  }

  logout(id) {
    this.sessions.delete(id);
  }
}

module.exports = { Accounts, SESSION_SECONDS };
