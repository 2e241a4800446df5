import pytest

from rooms import db, members


@pytest.fixture
def conn():
    return db.connect(":memory:")


@pytest.fixture
def ann(conn):
    return members.register(conn, "ann@example.com", "correct horse")


@pytest.fixture
def bob(conn):
    return members.register(conn, "bob@example.com", "correct horse")
