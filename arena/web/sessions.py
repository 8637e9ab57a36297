"""Signing in and out. The cookie holds the secret of a web session, and never a token."""

from datetime import UTC
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from arena.common.errors import ArenaError, Unauthenticated
from arena.v1 import web_sessions_pb2 as pb
from arena.web.channel import SharedChannel
from arena.web.forms import read_form
from arena.web.guards import PRIVATE
from arena.web.visitor import Visitor

_COOKIE = "arena_session"
_TOKEN_COOKIE = "arena_token"  # in which version 0.1 kept the token itself
_NOT_ENDED = (
    "This browser is signed out, but the arena could not be told to end the session. If someone "
    "else may have used this browser, replace your token.\n"
)


class WrongToken(Unauthenticated):
    """A visitor has tried to sign in with a token that the arena does not know."""


def session_of(request: Request) -> str | None:
    """Return the unchecked secret in the visitor's cookie, and mark the answer as private."""
    request.scope[PRIVATE] = True
    return request.cookies.get(_COOKIE) or None


class Sessions:
    """Starts and ends visitors' sessions, which the server keeps for all web processes."""

    def __init__(self, channel: SharedChannel, base: str) -> None:
        self._channel, self._base = channel, base

    async def sign_in_or_out(self, request: Request) -> Response:
        """Sign in with the posted `token`, or out if there is none, and return to the same page."""
        here = f"{self._base}/{quote(request.scope['path'].lstrip('/'))}"
        query = request.scope["query_string"].decode(errors="replace")
        response: Response = RedirectResponse(f"{here}?{query}" if query else here, 303)
        if token := (await read_form(request)).get("token"):
            await self.start(request, token, response)
        else:
            if not await self._end(request):
                response = PlainTextResponse(_NOT_ENDED, 503)
            response.delete_cookie(_COOKIE, self._base or "/")
        if _TOKEN_COOKIE in request.cookies:
            response.delete_cookie(_TOKEN_COOKIE)
        return response

    async def start(self, request: Request, token: str, response: Response) -> None:
        """Make the response sign the visitor in with this token, in place of any session before."""
        visitor, asked = Visitor.of(request, token), pb.CreateWebSessionRequest()
        try:
            session = await self._channel.call(visitor, asked, pb.CreateWebSessionResponse)
        except Unauthenticated as error:
            raise WrongToken(str(error)) from None
        await self._end(request)
        response.set_cookie(
            _COOKIE,
            session.secret,
            expires=session.expire_time.ToDatetime(UTC),
            path=self._base or "/",
            secure=request.scope["scheme"] == "https",
            httponly=True,
            samesite="lax",
        )

    async def _end(self, request: Request) -> bool:
        """End the visitor's session, if there is one. Return False if it may still be valid."""
        if secret := session_of(request):
            visitor, asked = Visitor.of(request, secret), pb.DeleteWebSessionRequest()
            try:
                await self._channel.call(visitor, asked, pb.DeleteWebSessionResponse)
            except ArenaError as error:
                return isinstance(error, Unauthenticated)
        return True
