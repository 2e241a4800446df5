import pytest

from rooms import bookings, report
from rooms.errors import Refused

DAY = "2031-03-04"


def book(conn, member, **changes):
    return bookings.create(conn, member, {"room": 1, "day": DAY, "start": 10, "hours": 2, "people": 3, **changes})


def refusal(action, *args, **changes):
    with pytest.raises(Refused) as caught:
        action(*args, **changes)
    return caught.value.status


def test_price():
    assert bookings.price(1000, 9, 12) == 3000
    assert bookings.price(1000, 19, 20) == 500


@pytest.mark.parametrize("changes", [{"hours": 9}, {"start": 3}, {"people": 30}, {"day": "soon"}, {"start": 19, "hours": 4}])
def test_bad_bookings_are_refused(conn, ann, changes):
    assert refusal(book, conn, ann, **changes) == 422


def test_overlap_is_refused(conn, ann, bob):
    book(conn, ann)
    assert refusal(book, conn, bob, start=11) == 409


def test_cancelling_frees_the_room(conn, ann, bob):
    bookings.cancel(conn, ann, book(conn, ann)["id"])
    assert book(conn, bob)["status"] == "confirmed"


def test_bookings_are_private(conn, ann, bob):
    assert refusal(bookings.get, conn, bob, book(conn, ann)["id"]) == 403


def test_report(conn, ann):
    book(conn, ann)
    assert report.takings(conn, DAY) == "room,hours,income\nLibrary,2,2500\n"
