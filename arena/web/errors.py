"""The exception handlers, which turn errors into pages that say what to do."""

import asyncio
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.common import errors
from arena.web.page import Page
from arena.web.rendering import Templates
from arena.web.sessions import WrongToken, session_of

_KINDS = {
    errors.Invalid.status: (400, "That address is not right"),
    errors.Denied.status: (403, "That is not allowed"),
    errors.NotFound.status: (404, "Nothing on this floe"),
    errors.AlreadyExists.status: (409, "That is taken"),
    errors.WrongState.status: (409, "That is not there yet"),
    errors.OverLimit.status: (429, "The arena is busy"),
}
# The error's own words would tell visitors the addresses of the server and of Redis.
_UNREACHABLE = (
    "The server may be starting, or stopped. This page comes back by itself when it answers. "
    "If you run this arena, start it with `arena serve`, and check the `--addr` of `arena web`."
)
_UNREACHABLE_FOR_A_FORM = "The arena is out of reach. Try again in a moment."
_SIGNED_OUT = "You are signed out. Load the page again, and sign in. What you have typed is kept."


def refusal_status(error: errors.ArenaError) -> int | None:
    """Return the HTTP status of an error that a visitor can act on, or else None."""
    return _KINDS[error.status][0] if error.status in _KINDS else None


def wants_text(request: Request) -> bool:
    """Return whether one of the pages' scripts has sent the request, which takes no page back."""
    return request.headers.get("accept") == "text/plain"


async def _arena_error(request: Request, error: errors.ArenaError) -> Response:
    is_form = request.method == "POST"
    if isinstance(error, errors.Unauthenticated):
        if wants_text(request):
            return PlainTextResponse(_SIGNED_OUT, 401)
        wrong = isinstance(error, WrongToken)
        return _respond(request, 401, Page("sign_in", {"wrong": wrong}, 0))
    if is_form:
        text = _UNREACHABLE_FOR_A_FORM if isinstance(error, errors.Unavailable) else str(error)
        return _explain(request, refusal_status(error) or 503, "That did not work", text)
    if error.status not in _KINDS:
        return _explain(request, 503, "The arena is out of reach", _UNREACHABLE)
    return _explain(request, *_KINDS[error.status], str(error))


async def _unrouted(request: Request, error: HTTPException) -> Response:
    return _explain(request, *_KINDS[errors.NotFound.status], "There is no page at this address.")


async def _failed(request: Request, error: Exception) -> Response:
    return _explain(request, 500, "This page failed", "The log of `arena web` has the details.")


def _explain(request: Request, status: int, heading: str, text: str) -> Response:
    if wants_text(request):
        return PlainTextResponse(text, status)
    retryable = status in (429, 503) and request.method != "POST"
    page = Page("error", {"heading": heading, "text": text, "retryable": retryable}, 2 * retryable)
    return _respond(request, status, page)


def _respond(request: Request, status: int, page: Page) -> Response:
    templates: Templates = request.app.state.templates
    path = request.scope["path"]
    section = path.removeprefix("/").partition("/")[0]
    signed_in = section in ("me", "admin") and status != 401 and bool(session_of(request))
    rendered = templates.render(page, path=path, signed_in=signed_in, section=section)
    return rendered.response(request, status)


class AnswerAtShutdown:
    """Middleware that tells a request which a shutdown cuts off that the arena is out of reach.

    Uvicorn cancels such a request, and would answer it with 500 and log a traceback.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on, and answer it with 503 if it is cancelled before its response."""
        has_begun = False

        async def send_and_note(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        try:
            await self._app(scope, receive, send_and_note)
        except asyncio.CancelledError:
            if scope["type"] == "http" and not has_begun:
                response = await _arena_error(Request(scope), errors.Unavailable(""))
                await response(scope, receive, send)


HANDLERS: dict[Any, Any] = {
    errors.ArenaError: _arena_error,
    HTTPException: _unrouted,
    Exception: _failed,
}
