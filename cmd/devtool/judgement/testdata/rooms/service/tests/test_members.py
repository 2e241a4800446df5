import time

import pytest

from rooms import members
from rooms.errors import Refused


def test_login(conn, ann):
    key = members.login(conn, "ann@example.com", "correct horse")
    assert members.identify(conn, key)["id"] == ann["id"]


def test_wrong_password(conn, ann):
    with pytest.raises(Refused):
        members.login(conn, "ann@example.com", "a guess")


def test_short_password(conn):
    with pytest.raises(Refused):
        members.register(conn, "cy@example.com", "abc")


def test_keys_expire(conn, ann):
    old = members.login(conn, "ann@example.com", "correct horse", now=lambda: time.time() - 86400)
    with pytest.raises(Refused):
        members.identify(conn, old)
