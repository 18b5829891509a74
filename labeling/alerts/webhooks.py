"""Posting to a webhook, signed as the Standard Webhooks specification has it."""

import base64
import hmac
import secrets
import socket
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPException
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import unquote_to_bytes

from django.conf import settings
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError
from urllib3.util import Url, parse_url

from models_engine.errors import InputError

TIMEOUT = 10
MOST_ADDRESSES = 2
"""Of a host's addresses, so many are tried in one attempt."""

SECRET_PREFIX = "whsec_"
GLOBAL_UNICAST, NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signature(secret: str, message_id: str, timestamp: str, body: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    return "v1," + base64.b64encode(hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")).decode()


def allowed(address: IPv4Address | IPv6Address) -> bool:
    """Public addresses, and the networks that the operator has named."""
    if isinstance(address, IPv6Address):
        # These forms lead to the IPv4 address inside them.
        translated = IPv4Address(int(address) & 0xFFFFFFFF) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in ip_network(network.strip(), strict=False) for network in settings.WEBHOOK_NETWORKS):
        return True
    return address.is_global and not address.is_multicast and (address.version == 4 or address in GLOBAL_UNICAST)


def check(address: str) -> None:
    """Refuse what can never be delivered. A name that is unknown now may be known when it counts."""
    with suppress(socket.gaierror):
        _resolve(_parse(address))


def host_of(address: str) -> str:
    """Safe to show and to log: the rest of a webhook's address is often its password."""
    return _parse(address).netloc or ""


def post(address: str, secret: str, message_id: str, body: bytes) -> None:
    """Send once, following no redirect. Anything but a 2xx reply raises an InputError that names the cause."""
    url, timestamp = _parse(address), str(int(time.time()))
    headers = {
        "User-Agent": "SHM-Labeler",
        "Host": url.netloc or "",
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": signature(secret, message_id, timestamp, body),
    }
    if url.auth:
        headers["Authorization"] = "Basic " + base64.b64encode(unquote_to_bytes(url.auth)).decode()
    try:
        with closing(_connect(url)) as connection:
            status = _exchange(connection, url, headers, body)
    except socket.gaierror:
        raise InputError(f"The host {url.host} cannot be found.") from None
    except (OSError, HTTPError, HTTPException) as error:
        cause = error.__cause__ or error
        said = getattr(cause, "verify_message", None) or getattr(cause, "strerror", None)
        raise InputError(f"No answer from {url.netloc}: {(said or 'it timed out or hung up').rstrip('.')}.") from None
    if not 200 <= status < 300:
        hint = " Redirects are not followed, so give the final address." if 300 <= status < 400 else ""
        raise InputError(f"{url.netloc} answered with status {status}.{hint}")


def _parse(address: str) -> Url:
    with suppress(ValueError):
        url = parse_url(address)
        if url.scheme in ("http", "https") and url.host and address.isprintable():
            return url
    raise InputError("A webhook needs an address such as https://example.org/alerts.")


def _resolve(url: Url) -> list[str]:
    try:
        found = socket.getaddrinfo(str(url.host).strip("[]"), None, type=socket.SOCK_STREAM)
    except UnicodeError:
        raise InputError(f"{url.host} is not a host name.") from None
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not all(allowed(ip_address(address)) for address in addresses):
        raise InputError(
            f"{url.host} is a loopback, private or link-local address. "
            "Whoever runs the server can allow its network with SHM_WEBHOOK_NETWORKS."
        )
    return addresses


def _connect(url: Url) -> HTTPConnection:
    """Connect to the very address that was checked. Looking the name up again could give another."""
    failure: Exception = socket.gaierror()
    for address in _resolve(url)[:MOST_ADDRESSES]:
        if url.scheme == "https":
            name = str(url.host).strip("[]")
            connection: HTTPConnection = HTTPSConnection(
                address, url.port or 443, timeout=TIMEOUT, server_hostname=name
            )
        else:
            connection = HTTPConnection(address, url.port or 80, timeout=TIMEOUT)
        try:
            connection.connect()
        except (OSError, HTTPError) as error:
            connection.close()
            failure = error
        else:
            return connection
    raise failure


def _exchange(connection: HTTPConnection, url: Url, headers: dict[str, str], body: bytes) -> int:
    # The socket's timeout counts from the last byte, so a receiver that trickles its reply needs a deadline too.
    deadline = threading.Timer(TIMEOUT, _hang_up, [connection.sock])
    deadline.start()
    try:
        connection.request("POST", url.request_uri, body, headers, preload_content=False)
        with closing(connection.getresponse()) as response:
            return response.status
    finally:
        deadline.cancel()


def _hang_up(open_socket: socket.socket) -> None:
    with suppress(OSError):
        open_socket.shutdown(socket.SHUT_RDWR)
