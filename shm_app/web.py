"""Waitress, set up for a fleet of sensors: many connections, bounded bodies, and a stop that finishes its replies."""

import json
import socket
import threading
import time
from collections.abc import Collection
from typing import Any, cast
from wsgiref.types import WSGIApplication

from django.conf import settings
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import TcpWSGIServer, create_server
from waitress.utilities import Error, RequestEntityTooLarge

from labeling.reading.limits import BODY_BYTES, MEGABYTE
from shm_app.middleware import RETRY_AFTER

THREADS = 16
MAX_CONNECTIONS = 500
"""Fits the 1,024 files that a process may open by default, and the 512 sockets that Windows can watch."""
KEPT_CONNECTIONS = 100
"""Beyond this many, a connection is closed after its reply, so that idle sensors cannot use up all the places."""
DRAIN_SECONDS = 10


class Refusal(Error):
    """An answer given before the app sees the request, in the form of the API's own errors."""

    def __init__(self, code: int, reason: str, detail: str, headers: dict[str, str]) -> None:
        super().__init__(detail)
        self.code, self.reason, self.headers = code, reason, {"Content-Type": "application/json", **headers}

    def to_response(self, ident: str | None = None) -> Any:
        return f"{self.code} {self.reason}", list(self.headers.items()), json.dumps({"detail": self.body}).encode()


class Parser(HTTPRequestParser):
    def received(self, data: bytes) -> int:
        try:
            consumed = super().received(data)
        except OSError:  # A large body is kept in a temporary file.
            self.error = Refusal(503, "Service Unavailable", "The disk is full. Send this again later.", RETRY_AFTER)
            self.body_rcv, self.completed = None, True
            return len(data)
        if isinstance(self.error, RequestEntityTooLarge):
            detail = f"The body is over the limit of {BODY_BYTES // MEGABYTE} MiB. Send it in parts."
            self.error = Refusal(413, "Content Too Large", detail, {})
            self.expect_continue = False  # or waitress would invite the body that it has just refused
        return consumed


class Channel(HTTPChannel):
    parser_class = Parser

    def writable(self) -> bool:
        # Wait while a request's thread is sending. Otherwise the loop spins on its bytes, and starves it of the GIL.
        with self.outbuf_lock:
            return super().writable()

    def service(self) -> None:
        if len(_channels(self.server)) > KEPT_CONNECTIONS or not self.server.accepting:
            self.requests[0].headers["CONNECTION"] = "close"  # type: ignore[index]
        super().service()


def create(application: WSGIApplication, listener: socket.socket) -> TcpWSGIServer:
    proxy: dict[str, Any] = {}
    if settings.BEHIND_TLS:
        forwarded = {"x-forwarded-for", "x-forwarded-proto"}
        proxy = {"url_scheme": "https", "trusted_proxy": settings.PROXY, "trusted_proxy_headers": forwarded}
    server = create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        connection_limit=MAX_CONNECTIONS,
        max_request_body_size=BODY_BYTES + 1,
        recv_bytes=256 * 1024,
        ident="shm",
        **proxy,
    )
    assert isinstance(server, TcpWSGIServer)
    server.channel_class = Channel
    return server


def run(server: TcpWSGIServer, stopping: threading.Event) -> None:
    """Answer requests until told to stop. Then take no new connection, and finish the requests under way."""
    sockets = server._map  # type: ignore[attr-defined]

    def turn() -> None:
        wasyncore.loop(timeout=0.2, use_poll=True, map=sockets, count=1)

    while not stopping.is_set():
        turn()
    wasyncore.dispatcher.close(server)  # The server's own close would also cut the line to its threads.
    deadline = time.monotonic() + DRAIN_SECONDS
    while time.monotonic() < deadline and any(map(_busy, _channels(server))):
        turn()
    server.task_dispatcher.shutdown(timeout=1)
    wasyncore.close_all(sockets)


def _channels(server: Any) -> Collection[HTTPChannel]:
    return cast(dict[int, HTTPChannel], server.active_channels).values()


def _busy(channel: HTTPChannel) -> bool:
    return bool(channel.request or channel.requests or channel.total_outbufs_len)
