"""Who has sent a request, so that the server can apply its limits and rights to that visitor."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from arena.common.addresses import ALL_VISITORS, origin_address
from arena.common.settings import parse_trusted_proxies
from arena.web.guards import is_own_name, split_host
from fishbot.channel import is_loopback

_SCOPE_KEY = "arena.visitor"
_PROXY_HEADERS = ("x-forwarded-for", "x-forwarded-proto", "x-real-ip", "forwarded", "via")


@dataclass(frozen=True, slots=True)
class Visitor:
    """The sender of one request."""

    address: str
    is_local: bool
    """Whether the request was made on this machine, with no sign of a proxy or another site."""
    token: str | None = field(default=None, repr=False)

    @staticmethod
    def of(request: HTTPConnection, token: str | None) -> "Visitor":
        """Return the sender of a request, who is to act with this token."""
        visitor: Visitor = request.scope[_SCOPE_KEY]
        return replace(visitor, token=token)

    def among_all(self) -> "Visitor":
        """Return the visitor for whom a shared page is built. It may read only what all may."""
        return replace(self, address=ALL_VISITORS)


class VisitorMiddleware:
    """Notes each request's visitor and scheme, and believes only trusted proxies about them.

    With no `trusted_proxies`, a proxy on loopback is still believed about the scheme.
    """

    def __init__(
        self, app: ASGIApp, trusted_proxies: str | None, allowed_hosts: Collection[str]
    ) -> None:
        self._allowed_hosts = allowed_hosts
        self._proxies = parse_trusted_proxies(trusted_proxies)
        trusted = trusted_proxies or "127.0.0.1,::1"
        self._app: ASGIApp = ProxyHeadersMiddleware(app, trusted)  # type: ignore[arg-type,assignment]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on, with its visitor for `Visitor.of` to find."""
        request = HTTPConnection(scope)
        peer, headers = request.client.host if request.client else "", request.headers
        address = origin_address(peer, headers.getlist("x-forwarded-for"), self._proxies)
        proxied = bool(self._proxies) or any(name in headers for name in _PROXY_HEADERS)
        # Under any other name, another site's page may be using a browser on this machine.
        own_name = is_own_name(split_host(headers)[0], self._allowed_hosts)
        scope[_SCOPE_KEY] = Visitor(address, is_loopback(peer) and own_name and not proxied)
        await self._app(scope, receive, send)
