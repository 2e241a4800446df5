import csv
import io


def _cell(name):
    # A spreadsheet would run these as formulas.
    return "'" + name if name[0] in "=+-@" else name


def takings(conn, day):
    """Return each room's hours and income on a day, as CSV."""
    rows = conn.execute(
        "SELECT name, sum(finish - start), sum(price) FROM bookings JOIN rooms ON room = rooms.id"
        " WHERE day = ? AND status = 'confirmed' GROUP BY name ORDER BY name",
        (day,),
    )
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(["room", "hours", "income"])
    for name, hours, income in rows:
        writer.writerow([_cell(name), hours, income])
    return out.getvalue()
