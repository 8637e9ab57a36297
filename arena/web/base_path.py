"""Serving the site under a base path, such as /fish."""

from starlette.types import ASGIApp, Receive, Scope, Send


class BasePath:
    """Middleware that takes the base path, and any slash at the end, off each request's path.

    A path without the base is served as it is, since some proxies take it off themselves.
    """

    def __init__(self, app: ASGIApp, base: str) -> None:
        self._app, self._base = app, base

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on with the path that the routes know."""
        path = scope["path"]
        if f"{path}/".startswith(f"{self._base}/"):
            path = path.removeprefix(self._base)
        scope["path"] = path.rstrip("/") or "/"
        await self._app(scope, receive, send)
