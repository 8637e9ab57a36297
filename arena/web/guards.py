"""The middleware that keeps other sites' pages from using a visitor's browser against the arena."""

from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PRIVATE = "arena.private"
"""The key that is set in a request's scope once the answer may depend on who has asked."""

_READS = ("GET", "HEAD")


class RefuseRebinding:
    """Refuses requests that reach a port on loopback under a name that anyone could own.

    A name's owner can point it at 127.0.0.1, and the browser then lets that site's scripts read
    and post here. They can forge a proxy's headers, but not Host, which has this very port. A
    reverse proxy on the machine has a port of its own, so its requests pass under any name.
    """

    def __init__(self, app: ASGIApp, port: int, allowed_hosts: Collection[str]) -> None:
        self._app, self._port, self._allowed = app, port, allowed_hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on, or answer it with 403."""
        app, (name, port) = self._app, split_host(Headers(scope=scope))
        if port in (self._port, None) and not is_own_name(name, self._allowed):
            app = PlainTextResponse(
                "This arena does not answer to that name. Open it as "
                "localhost, or start it with the name in --allowed-hosts.\n",
                403,
            )
        await app(scope, receive, send)


def split_host(headers: Headers) -> tuple[str, int | None]:
    """Return the name and the port in a request's Host, or "" and None if it is malformed."""
    try:
        parts = urlsplit(f"//{headers.get('host', 'localhost')}")
        return (parts.hostname or "").removesuffix("."), parts.port or 80
    except ValueError:
        return "", None


def is_own_name(name: str, allowed_hosts: Collection[str]) -> bool:
    """Return whether a host's name is one that no stranger can point at this machine."""
    with suppress(ValueError):
        ip_address(name)
        return True
    return name in allowed_hosts or f".{name}".endswith(".localhost")


class RefuseOtherSites:
    """Refuses a change that a page of another origin asks for, also from another port.

    The routes under /api are left out, since they never read the cookie.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on, or answer it with 403."""
        app, is_exempt = self._app, scope["method"] in _READS or scope["path"].startswith("/api/")
        if not (is_exempt or _is_own(Headers(scope=scope))):
            app = PlainTextResponse(
                "Only the arena's own pages can do this. If this is one of them, the reverse "
                "proxy in front must pass the Host header on.\n",
                403,
            )
        await app(scope, receive, send)


def _is_own(headers: Headers) -> bool:
    """Return whether a request comes from the arena's own pages, or from no browser at all."""
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin"
    # Over plain HTTP beyond loopback, browsers send only Origin.
    origin = headers.get("origin")
    return origin is None or origin.partition("://")[2] == headers.get("host")


class CacheControl:
    """Tells browsers to keep no copy of a private answer, and to ask before they use any other."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on, and give its response a Cache-Control unless it has one."""

        async def send_with_header(message: Message) -> None:
            if message["type"] == "http.response.start":
                is_private = scope.get(PRIVATE) or scope["method"] not in _READS
                value = "no-store" if is_private else "private, no-cache"
                MutableHeaders(scope=message).setdefault("cache-control", value)
            await send(message)

        await self._app(scope, receive, send_with_header)
