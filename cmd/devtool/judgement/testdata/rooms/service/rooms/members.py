import hashlib
import hmac
import secrets
import time

from .errors import Refused

KEY_SECONDS = 12 * 3600
ROUNDS = 200


def _digest(password, salt):
    return hashlib.pbkdf2_hmac("sha256", password.encode(), salt, ROUNDS)


def exists(conn, email):
    return conn.execute("SELECT 1 FROM members WHERE email = ?", (email,)).fetchone() is not None


def register(conn, email, password, role="member"):
    if "@" not in email or len(password) < 8:
        raise Refused(422, "an email address and a password of 8 characters are needed")
    if exists(conn, email):
        raise Refused(409, "that email address is taken")
    salt = secrets.token_bytes(16)
    cursor = conn.execute(
        "INSERT INTO members (email, role, salt, hash) VALUES (?, ?, ?, ?)", (email, role, salt, _digest(password, salt))
    )
    return {"id": cursor.lastrowid, "email": email, "role": role}


def login(conn, email, password, now=time.time):
    row = conn.execute("SELECT * FROM members WHERE email = ?", (email,)).fetchone()
    if row is None or not hmac.compare_digest(row["hash"], _digest(password, row["salt"])):
        raise Refused(401, "wrong credentials")
    key = secrets.token_hex(16)
    conn.execute("INSERT INTO keys VALUES (?, ?, ?)", (key, row["id"], now() + KEY_SECONDS))
    return key


def identify(conn, key, now=time.time):
    found = conn.execute(
        "SELECT id, email, role, expires FROM keys JOIN members ON member = id WHERE key = ?", (key,)
    ).fetchone()
    if found is None or found["expires"] <= now():
        raise Refused(401, "log in first")
    return dict(found)


def require_manager(member):
    if member["role"] != "manager":
        raise Refused(403, "for managers only")
