"""Serving the app, for `shm serve` and `shm demo`."""

import errno
import gc
import ipaddress
import logging
import signal
import socket
import sys
import threading
from collections.abc import Callable

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from models_engine.errors import InputError
from shm_app import database, web

log = logging.getLogger(__name__)


def serve(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Migrate, then serve until SIGINT or SIGTERM. Without REDIS_URL, also do the background work.

    `on_ready` gets the address to reach this process by, such as "http://127.0.0.1:8000". Requests are answered
    once it returns. Port 0 picks a free one.
    """
    with _listen(host, port) as listener:
        address = _address(listener)
        application = get_wsgi_application()
        get_resolver().reverse_dict  # noqa: B018 - loads every view, so that the first request need not
        from labeling import embedded

        stopping = threading.Event()
        with database.opened(), embedded.relaying() if settings.REDIS_URL else embedded.working():
            server = web.create(application, listener)
            gc.freeze()  # What start-up made stays for good, and need not be searched for garbage again.
            sys.setswitchinterval(0.0005)  # A request must not wait 5 ms for the scoring thread after each query.
            on_ready(address)
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: stopping.set())
            web.run(server, stopping)
        log.info("Stopped")


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError("--port: not a number from 0 to 65535.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use. Stop the program that has it, or choose another --port."
            ) from None
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def _address(listener: socket.socket) -> str:
    """The listener's URL. Its host is made an allowed one."""
    host, port = listener.getsockname()[:2]
    bound = ipaddress.ip_address(host)
    if bound.is_unspecified:
        host = "127.0.0.1" if bound.version == 4 else "::1"
    host = f"[{host}]" if bound.version == 6 else host
    settings.ALLOWED_HOSTS.append(host)
    if not bound.is_loopback and not settings.SITE_URL:
        # Which names and addresses lead here is up to the network, so nothing narrower is known to work.
        settings.ALLOWED_HOSTS.append("*")
        print(
            "Other machines can reach this server, under any of its names and without encryption. "
            "Set SHM_URL to the address that they should use: see docs/deployment.md.",
            file=sys.stderr,
        )
    return f"http://{host}:{port}"
