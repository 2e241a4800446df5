from . import bookings, catalog, fields, members, report


def health(req):
    return 200, {"ok": True}, {}


def _credentials(req):
    data = req.json()
    return fields.text(data, "email", 100).lower(), fields.text(data, "password", 100)


def register(req):
    return 201, members.register(req.conn, *_credentials(req)), {}


def login(req):
    key = members.login(req.conn, *_credentials(req))
    cookie = f"key={key}; Max-Age={members.KEY_SECONDS}; Path=/; Secure; HttpOnly; SameSite=Strict"
    return 200, {"key": key}, {"Set-Cookie": cookie}


def list_rooms(req):
    seats = fields.query_number(req.query, "seats", 1, 200)
    limit = fields.query_number(req.query, "limit", 20, 100)
    return 200, catalog.search(req.conn, seats, limit), {"Cache-Control": "public, max-age=60"}


def get_room(req, room_id):
    return 200, catalog.get(req.conn, room_id), {}


def add_room(req):
    members.require_manager(req.member())
    return 201, catalog.add(req.conn, req.json()), {}


def free_hours(req, room_id):
    req.member()
    return 200, {"hours": bookings.free_hours(req.conn, room_id, fields.day(req.query.get("day")))}, {}


def book(req):
    booking = bookings.create(req.conn, req.member(), req.json())
    return 201, booking, {"Location": f"/bookings/{booking['id']}"}


def list_bookings(req):
    member = req.member()
    number = fields.query_number(req.query, "page", 1, 10000)
    size = fields.query_number(req.query, "size", 10, 30)
    items, more = bookings.page(req.conn, member, number, size)
    headers = {"Link": f'</bookings?page={number + 1}&size={size}>; rel="next"'} if more else {}
    return 200, items, headers


def get_booking(req, booking_id):
    return 200, bookings.get(req.conn, req.member(), booking_id), {}


def cancel(req, booking_id):
    bookings.cancel(req.conn, req.member(), booking_id)
    return 200, {"cancelled": True}, {}


def takings(req):
    members.require_manager(req.member())
    return 200, report.takings(req.conn, fields.day(req.query.get("day"))), {"Content-Type": "text/csv"}


ROUTES = [
    ("GET", "/health", health),
    ("POST", "/members", register),
    ("POST", "/login", login),
    ("GET", "/rooms", list_rooms),
    ("POST", "/rooms", add_room),
    ("GET", "/rooms/ID", get_room),
    ("GET", "/rooms/ID/free", free_hours),
    ("POST", "/bookings", book),
    ("GET", "/bookings", list_bookings),
    ("GET", "/bookings/ID", get_booking),
    ("DELETE", "/bookings/ID", cancel),
    ("GET", "/report", takings),
]
