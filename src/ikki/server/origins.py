"""Which web pages may call the server.

CORS alone only hides an answer, and only from another origin. So a page that is not allowed is refused
outright, and so is one whose owner has pointed its name at this machine (DNS rebinding).
"""

import ipaddress
import re
import socket
from collections.abc import Iterable

from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ikki.errors import IkkiError

ANY = "*"

_ORIGIN = re.compile(r"(?P<scheme>[a-z][a-z\d+.-]*)://(?P<host>[\w.-]+|\[[\da-f:.]+\])(?P<port>:\d+)?", re.A)
_EXTENSIONS = {"chrome-extension", "moz-extension", "safari-web-extension"}
_DEFAULT_PORTS = {("http", ":80"), ("https", ":443")}
_PRIVATE_ENDINGS = ".local", ".internal", ".lan", ".home.arpa"  # which nobody can register


def canonical_origin(given: str) -> str:
    """As a browser writes it."""
    origin = given.strip().lower().removesuffix("/")
    if origin in (ANY, "null"):
        return origin
    if not (parts := _ORIGIN.fullmatch(origin)):
        raise IkkiError(f"an origin is a scheme, a host and any port, as in https://example.org; not {given}")
    return origin[: parts.end("host")] if parts.group("scheme", "port") in _DEFAULT_PORTS else origin


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


class Origins(CORSMiddleware):
    def __init__(self, app: ASGIApp, allowed: Iterable[str], host: str) -> None:
        """`host` is the name that the server listens on."""
        super().__init__(
            app,
            list(allowed),
            ["GET", "POST"],
            [ANY],
            allow_private_network=True,
            expose_headers=["Content-Disposition"],
        )
        self._own_names = {host.lower(), socket.gethostname().lower()}

    def is_allowed_origin(self, origin: str) -> bool:
        if super().is_allowed_origin(origin):
            return True
        if not (parts := _ORIGIN.fullmatch(origin.lower())):
            return False
        address = _address(parts["host"])
        is_loopback = address.is_loopback if address else f".{parts['host']}".endswith(".localhost")
        return is_loopback or parts["scheme"] in _EXTENSIONS

    def _is_own_page(self, origin: str, headers: dict[bytes, bytes]) -> bool:
        # A browser sends this only over HTTPS or to loopback, so never to a name that was rebound.
        if headers.get(b"sec-fetch-site") == b"same-origin":
            return True
        parts = _ORIGIN.fullmatch(origin)
        if not parts or origin.partition("://")[2] != headers.get(b"host", b"").decode("latin-1"):
            return False
        host = parts["host"]
        return bool(
            _address(host) or "." not in host or host.endswith(_PRIVATE_ENDINGS) or host in self._own_names
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        if b"origin" not in headers:
            return await self.app(scope, receive, send)
        origin = headers[b"origin"].decode("latin-1")
        # No GET translates. The page's scripts come by one, and can then say why their requests fail.
        if scope["method"] == "GET" or self.is_allowed_origin(origin) or self._is_own_page(origin, headers):
            return await super().__call__(scope, receive, send)
        why = f"pages at {origin:.200} may not use this server; start it with --allow-origin, or with --key"
        return await JSONResponse({"error": why}, 403)(scope, receive, send)
