import sqlite3

from . import fields
from .errors import Refused


def add(conn, data):
    values = fields.text(data, "name", 40), fields.whole(data, "seats", 1, 200), fields.whole(data, "rate", 0, 100000)
    try:
        cursor = conn.execute("INSERT INTO rooms (name, seats, rate) VALUES (?, ?, ?)", values)
    except sqlite3.IntegrityError:
        raise Refused(409, "that name is taken") from None
    return get(conn, cursor.lastrowid)


def get(conn, room_id):
    row = conn.execute("SELECT * FROM rooms WHERE id = ?", (room_id,)).fetchone()
    if row is None:
        raise Refused(404, "no such room")
    return dict(row)


def search(conn, seats, limit):
    rows = conn.execute("SELECT * FROM rooms WHERE seats >= ? ORDER BY id LIMIT ?", (seats, limit))
    return [dict(row) for row in rows]
