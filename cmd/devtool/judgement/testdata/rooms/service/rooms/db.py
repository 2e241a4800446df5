import sqlite3

MIGRATIONS = [
    """
    CREATE TABLE members (id INTEGER PRIMARY KEY, email TEXT UNIQUE, role TEXT, salt BLOB, hash BLOB);
    CREATE TABLE keys (key TEXT PRIMARY KEY, member INTEGER, expires REAL);
    CREATE TABLE rooms (id INTEGER PRIMARY KEY, name TEXT UNIQUE, seats INTEGER, rate INTEGER);
    CREATE TABLE bookings (
        id INTEGER PRIMARY KEY, room INTEGER, member INTEGER, day TEXT,
        start INTEGER, finish INTEGER, people INTEGER, price INTEGER
    );
    INSERT INTO rooms (name, seats, rate) VALUES ('Library', 6, 1250), ('Hall', 40, 6000), ('Booth', 1, 375);
    """,
    "ALTER TABLE bookings ADD COLUMN status TEXT NOT NULL DEFAULT 'confirmed';",
]


def migrate(conn, target=None):
    version = conn.execute("PRAGMA user_version").fetchone()[0]
    for number, script in enumerate(MIGRATIONS[version:target], version + 1):
        conn.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")


def connect(path, target=None):
    conn = sqlite3.connect(path, isolation_level=None)
    conn.row_factory = sqlite3.Row
    migrate(conn, target)
    return conn
