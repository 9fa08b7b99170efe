"""Serve a page to this computer alone, and pass its requests on. Pages from any other origin are refused.

Other accounts on the computer can reach the port too, so a request needs the token that is in the page's address.
"""

import json
import os
import secrets
import socketserver
import threading
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qs

from pydantic import ValidationError

from sparring.core.errors import SparringError
from sparring.core.files import first_problem

Handler = Callable[[bytes], dict[str, Any]]
STATIC = Path(__file__).with_name("static")
_LOOPBACK = "127.0.0.1"
_MOST_BYTES = 1 << 20
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; "
    "frame-ancestors 'none'"
)


class LocalServer(ThreadingHTTPServer):
    """Handlers run one at a time."""

    # So that a port can be used again at once. Windows allows that anyway, and there this would let others share it.
    allow_reuse_address, allow_reuse_port = os.name != "nt", False

    def __init__(self, page: Path, handlers: Mapping[str, Handler], port: int, on_close: Callable[[], None]) -> None:
        files = (file for folder in (STATIC, page.parent) for file in folder.iterdir() if file.suffix in _TYPES)
        self.files = {f"/{file.name}": (file.read_bytes(), _TYPES[file.suffix]) for file in files}
        self.page = self.files[f"/{page.name}"]
        self.handlers, self.lock, self._on_close = handlers, threading.Lock(), on_close
        try:
            super().__init__((_LOOPBACK, port), _Request)
        except (OSError, OverflowError) as error:
            raise SparringError(f"Cannot listen on port {port}: {error}. Leave out --port for any free one.") from error
        self.token, self.tickets = secrets.token_urlsafe(24), set[str]()
        self.url = self._address(self.token)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def server_bind(self) -> None:
        # The base class would look up this computer's name.
        socketserver.TCPServer.server_bind(self)
        self.server_port = self.socket.getsockname()[1]

    def _address(self, token: str) -> str:
        return f"http://{_LOOPBACK}:{self.server_port}/?token={token}"

    def one_time_url(self) -> str:
        """For starting a browser, whose command line every account can read. It leads to `url` once."""
        self.tickets.add(ticket := secrets.token_urlsafe(24))
        return self._address(ticket)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
        with self.lock:
            self._on_close()


class _Request(BaseHTTPRequestHandler):
    server: LocalServer
    timeout = 30

    def do_GET(self) -> None:
        """The page's scripts and styles hold nothing private, and need no token."""
        if not self._is_ours():
            return
        if found := self.server.files.get(self._route):
            self._send(HTTPStatus.OK, *found)
        elif self._route != "/":
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        elif self._token in self.server.tickets:
            self.server.tickets.discard(self._token)
            self._send(HTTPStatus.SEE_OTHER, b"", "text/plain", Location=self.server.url)
        elif self._has_token():
            self._send(HTTPStatus.OK, *self.server.page)

    def do_POST(self) -> None:
        if not (self._is_ours() and self._has_token()):
            return
        length = self.headers.get("Content-Length", "")
        # A form on another site cannot send JSON without asking first, and nothing here says yes.
        if self.headers.get_content_type() != "application/json" or self._route not in self.server.handlers:
            self._refuse(HTTPStatus.BAD_REQUEST, "Send JSON to a known address.")
        elif not length.isdecimal() or len(length) > 9 or int(length) > _MOST_BYTES:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "A request needs a length, of at most 1 MiB.")
        else:
            self._answer(self.rfile.read(int(length)))

    def _answer(self, body: bytes) -> None:
        try:
            with self.server.lock:
                reply = self.server.handlers[self._route](body)
        except ValidationError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, first_problem(error))
        except (SparringError, OSError) as error:
            self._refuse(HTTPStatus.CONFLICT, str(error))
        else:
            self._send(HTTPStatus.OK, json.dumps(reply, separators=(",", ":")).encode(), "application/json")

    def _is_ours(self) -> bool:
        """Checking the host as well defeats a site that points its own name at this computer."""
        host = self.headers.get("Host")
        is_local = host in [f"{name}:{self.server.server_port}" for name in (_LOOPBACK, "localhost")]
        if is_local and self.headers.get("Origin") in (None, f"http://{host}"):
            return True
        self._refuse(HTTPStatus.FORBIDDEN, "Only this page may use this server.")
        return False

    @property
    def _route(self) -> str:
        return self.path.partition("?")[0]

    @property
    def _token(self) -> str:
        """In the address, or in a header as Jupyter takes it. A cookie would also go to other ports' servers."""
        header = self.headers.get("Authorization", "").removeprefix("token ")
        return parse_qs(self.path.partition("?")[2]).get("token", [header])[0]

    def _has_token(self) -> bool:
        if secrets.compare_digest(self._token.encode(errors="replace"), self.server.token.encode()):
            return True
        self._refuse(HTTPStatus.FORBIDDEN, "Open the whole address that sparring printed, with its token.")
        return False

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send(status, json.dumps({"error": reason}).encode(), "application/json")

    def _send(self, status: HTTPStatus, content: bytes, kind: str, **headers: str) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Referrer-Policy", "same-origin")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: Any) -> None:
        """Ten requests a second are no news."""
