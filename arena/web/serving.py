"""Running the site in uvicorn, with the security headers that every response gets."""

import asyncio
import socket
import sys
from collections.abc import Callable
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from arena.client.connection import Connection
from arena.common.settings import parse_allowed_hosts
from arena.web.guards import CacheControl, RefuseRebinding
from arena.web.settings import SiteSettings
from arena.web.site import Site
from arena.web.visitor import VisitorMiddleware
from fishbot.channel import is_loopback

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}


def serve(
    connection: Connection,
    listener: socket.socket,
    settings: SiteSettings,
    on_ready: Callable[[], None] = lambda: None,
) -> None:
    """Serve the pages on `listener` until SIGINT or SIGTERM.

    Only the trusted proxies, or else loopback, may say that a visitor came by HTTPS. `on_ready` is
    called once the pages answer.
    """
    if sys.platform != "win32":
        from arena.system.file_limit import allow_many_files

        allow_many_files()
    guarded_server(Site(connection, settings).app, listener, settings, on_ready).run([listener])


def guarded_server(
    app: ASGIApp, listener: socket.socket, settings: SiteSettings, on_ready: Callable[[], None]
) -> uvicorn.Server:
    """Return a server for `listener`, which puts the guards and the headers around `app`."""
    allowed = parse_allowed_hosts(settings.allowed_hosts)
    app = VisitorMiddleware(app, settings.trusted_proxies, allowed)
    host, port = listener.getsockname()[:2]
    if is_loopback(host) or allowed:
        app = RefuseRebinding(app, port, allowed)
    config = uvicorn.Config(
        CacheControl(app),
        headers=list(_HEADERS.items()),
        proxy_headers=False,
        server_header=False,
        date_header=False,
        lifespan="off",
        ws="none",
        log_level="error",
        access_log=False,
        limit_concurrency=4096,
        timeout_graceful_shutdown=1,
    )
    return _Server(config, on_ready)


class _Server(uvicorn.Server):
    """A server that sleeps until a signal comes. Uvicorn's own wakes ten times a second to look."""

    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready, self._stop = on_ready, asyncio.Event()

    async def main_loop(self) -> None:
        self._on_ready()
        if not await self.on_tick(0):  # which also sets the headers up
            await self._stop.wait()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.should_exit = True
        asyncio.get_running_loop().call_soon_threadsafe(self._stop.set)
