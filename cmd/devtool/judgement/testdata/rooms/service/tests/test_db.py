from rooms import db


def test_migrating_twice_changes_nothing(conn):
    db.migrate(conn)
    assert conn.execute("PRAGMA user_version").fetchone()[0] == len(db.MIGRATIONS)


def test_old_bookings_are_confirmed():
    old = db.connect(":memory:", target=1)
    old.execute("INSERT INTO bookings (room, member, day, start, finish) VALUES (1, 1, '2031-03-04', 9, 10)")
    db.migrate(old)
    assert [row["status"] for row in old.execute("SELECT * FROM bookings")] == ["confirmed"]
