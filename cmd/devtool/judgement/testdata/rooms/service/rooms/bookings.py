from . import catalog, fields
from .errors import Refused

OPENS, CLOSES, EVENING = 8, 20, 18
MAX_HOURS = 4
MAX_PER_DAY = 3


def price(rate, start, finish):
    total = 0
    for hour in range(start, finish):
        total += rate // 2 if hour >= EVENING else rate
    return total


def _held(conn, room_id, day):
    return conn.execute(
        "SELECT start, finish FROM bookings WHERE room = ? AND day = ? AND status = 'confirmed'", (room_id, day)
    ).fetchall()


def _clashes(conn, room_id, day, start, finish):
    return any(start < other["finish"] and other["start"] < finish for other in _held(conn, room_id, day))


def free_hours(conn, room_id, day):
    catalog.get(conn, room_id)
    return [hour for hour in range(OPENS, CLOSES) if not _clashes(conn, room_id, day, hour, hour + 1)]


def create(conn, member, data):
    room = catalog.get(conn, fields.whole(data, "room", 1, 10**9))
    day = fields.day(data.get("day"))
    start = fields.whole(data, "start", OPENS, CLOSES - 1)
    finish = start + fields.whole(data, "hours", 1, MAX_HOURS)
    people = fields.whole(data, "people", 1, 200)
    if finish > CLOSES:
        raise Refused(422, "the room closes before that")
    if people > room["seats"]:
        raise Refused(422, "the room is too small")
    count = conn.execute(
        "SELECT count(*) FROM bookings WHERE member = ? AND day = ? AND status = 'confirmed'", (member["id"], day)
    ).fetchone()[0]
    if count >= MAX_PER_DAY:
        raise Refused(429, "too many bookings on that day")
    if _clashes(conn, room["id"], day, start, finish):
        raise Refused(409, "the room is taken")
    cursor = conn.execute(
        "INSERT INTO bookings (room, member, day, start, finish, people, price) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (room["id"], member["id"], day, start, finish, people, price(room["rate"], start, finish)),
    )
    return get(conn, member, cursor.lastrowid)


def get(conn, member, booking_id):
    row = conn.execute("SELECT * FROM bookings WHERE id = ?", (booking_id,)).fetchone()
    if row is None:
        raise Refused(404, "no such booking")
    if row["member"] != member["id"] and member["role"] != "manager":
        raise Refused(403, "not your booking")
    return dict(row)


def cancel(conn, member, booking_id):
    booking = get(conn, member, booking_id)
    if booking["status"] != "confirmed":
        raise Refused(409, "already cancelled")
    conn.execute("UPDATE bookings SET status = 'cancelled' WHERE id = ?", (booking_id,))


def page(conn, member, number, size):
    rows = conn.execute(
        "SELECT * FROM bookings WHERE member = ? ORDER BY day, start, id LIMIT ? OFFSET ?",
        (member["id"], size + 1, (number - 1) * size),
    ).fetchall()
    return [dict(row) for row in rows[:size]], len(rows) > size
