import os
from wsgiref.simple_server import WSGIRequestHandler, make_server

from rooms import db, members
from rooms.web import App


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *args):
        pass


def main():
    conn = db.connect(os.environ.get("DATABASE", ":memory:"))
    if not members.exists(conn, "manager@rooms.test"):
        members.register(conn, "manager@rooms.test", os.environ.get("MANAGER_PASSWORD", "development"), "manager")
    make_server("", int(os.environ.get("PORT", "8000")), App(conn), handler_class=QuietHandler).serve_forever()


if __name__ == "__main__":
    main()
