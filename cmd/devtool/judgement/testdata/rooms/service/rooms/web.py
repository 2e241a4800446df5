import json
import re
from http import HTTPStatus
from urllib.parse import parse_qsl

from . import members
from .errors import Refused
from .views import ROUTES

DEFAULT_HEADERS = {"Content-Type": "application/json", "Cache-Control": "no-store", "X-Frame-Options": "DENY"}


class Request:
    def __init__(self, conn, environ):
        self.conn = conn
        self.environ = environ
        self.query = dict(parse_qsl(environ.get("QUERY_STRING", "")))

    def json(self):
        try:
            data = json.loads(self.environ["wsgi.input"].read(int(self.environ.get("CONTENT_LENGTH") or 0)))
        except ValueError:
            raise Refused(400, "the body is not JSON") from None
        if not isinstance(data, dict):
            raise Refused(400, "the body is not an object")
        return data

    def member(self):
        key = self.environ.get("HTTP_X_API_KEY")
        if key is None:
            cookie = re.search(r"(?:^|; )key=(\w+)", self.environ.get("HTTP_COOKIE", ""))
            key = cookie[1] if cookie else ""
        return members.identify(self.conn, key)


class App:
    def __init__(self, conn):
        self.conn = conn

    def dispatch(self, environ):
        for method, pattern, view in ROUTES:
            match = re.fullmatch(pattern.replace("ID", "([0-9]{1,9})"), environ["PATH_INFO"])
            if match and method == environ["REQUEST_METHOD"]:
                return view(Request(self.conn, environ), *map(int, match.groups()))
        raise Refused(404, "no such route")

    def __call__(self, environ, start_response):
        try:
            status, body, headers = self.dispatch(environ)
        except Refused as refusal:
            status, body, headers = refusal.status, {"error": str(refusal)}, {}
        payload = body if isinstance(body, str) else json.dumps(body)
        start_response(f"{status} {HTTPStatus(status).phrase}", list({**DEFAULT_HEADERS, **headers}.items()))
        return [payload.encode()]
