import io
import json

import pytest

from rooms import members
from rooms.web import App


@pytest.fixture
def send(conn, ann):
    """Send a request as a member, and return the status and the decoded body."""
    own_key = members.login(conn, "ann@example.com", "correct horse")

    def request(method, url, body=None, key=own_key):
        path, _, query = url.partition("?")
        raw, statuses = json.dumps(body).encode(), []
        environ = {"REQUEST_METHOD": method, "PATH_INFO": path, "QUERY_STRING": query, "HTTP_X_API_KEY": key}
        environ.update({"CONTENT_LENGTH": str(len(raw)), "wsgi.input": io.BytesIO(raw)})
        [payload] = App(conn)(environ, lambda status, headers: statuses.append(int(status[:3])))
        return statuses[0], json.loads(payload)

    return request


def test_rooms_are_filtered_by_seats(send):
    assert [room["name"] for room in send("GET", "/rooms?seats=10")[1]] == ["Hall"]


def test_unknown_room(send):
    assert send("GET", "/rooms/99")[0] == 404


def test_bookings_need_a_key(send):
    assert send("GET", "/bookings", key="wrong")[0] == 401


def test_members_cannot_add_rooms(send):
    assert send("POST", "/rooms", {"name": "Attic", "seats": 4, "rate": 900})[0] == 403
