"""The exception handlers, which turn errors into pages that say what to do."""

from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from arena.common import errors
from arena.web.page import Page
from arena.web.rendering import Templates

_KINDS = {
    errors.Invalid.status: (400, "That address is not right"),
    errors.Denied.status: (403, "That is not allowed"),
    errors.NotFound.status: (404, "Nothing on this floe"),
    errors.WrongState.status: (409, "That is not there yet"),
    errors.OverLimit.status: (429, "The arena is busy"),
}
# The error's own words would tell visitors the addresses of the server and of Redis.
_UNREACHABLE = (
    "The server may be starting, or stopped. This page comes back by itself when it answers. "
    "If you run this arena, start it with `arena serve`, and check the `--addr` of `arena web`."
)


async def _arena_error(request: Request, error: errors.ArenaError) -> Response:
    if isinstance(error, errors.Unauthenticated):
        return _respond(request, 401, Page("sign_in", {"wrong": bool(str(error))}, 0))
    if error.status not in _KINDS:
        return _explain(request, 503, "The arena is out of reach", _UNREACHABLE)
    return _explain(request, *_KINDS[error.status], str(error))


async def _unrouted(request: Request, error: HTTPException) -> Response:
    return _explain(request, *_KINDS[errors.NotFound.status], "There is no page at this address.")


async def _failed(request: Request, error: Exception) -> Response:
    return _explain(request, 500, "This page failed", "The log of `arena web` has the details.")


def _explain(request: Request, status: int, heading: str, text: str) -> Response:
    retryable = status in (429, 503)
    page = Page("error", {"heading": heading, "text": text, "retryable": retryable}, 2 * retryable)
    return _respond(request, status, page)


def _respond(request: Request, status: int, page: Page) -> Response:
    templates: Templates = request.app.state.templates
    rendered = templates.render(page, path=request.scope["path"], signed_in=False)
    return rendered.response(request, status)


HANDLERS: dict[Any, Any] = {
    errors.ArenaError: _arena_error,
    HTTPException: _unrouted,
    Exception: _failed,
}
