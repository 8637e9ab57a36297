"""Errors as the Connect protocol sends them: a JSON body with a code, and an HTTP status."""

from starlette.responses import JSONResponse, Response

from arena.common.errors import ArenaError, Unauthenticated, Unavailable
from arena.web.api.multipart import TooLarge

_HTTP_STATUSES = {
    "invalid_argument": 400,
    "failed_precondition": 400,
    "out_of_range": 400,
    "unauthenticated": 401,
    "permission_denied": 403,
    "not_found": 404,
    "already_exists": 409,
    "aborted": 409,
    "resource_exhausted": 429,
    "unimplemented": 501,
    "unavailable": 503,
    "deadline_exceeded": 504,
}
# The error's own words would tell visitors the addresses of the server and of Redis.
_UNREACHABLE = "The arena is out of reach. Try again in a moment."
_BROKEN = "The arena went out of reach. If the call was to change something, look whether it did."


def error_response(code: str, message: str, status: int | None = None) -> Response:
    """Return an error with a Connect code, by default under that code's own HTTP status."""
    return JSONResponse({"code": code, "message": message}, status or _HTTP_STATUSES.get(code, 500))


def refusal_response(error: ArenaError) -> Response:
    """Return the response that carries an error of the arena."""
    message = str(error)
    if isinstance(error, Unavailable):
        message = _UNREACHABLE if error.retryable else _BROKEN
    status = 413 if isinstance(error, TooLarge) else None
    response = error_response(error.status.lower(), message, status)
    if error.retryable:
        response.headers["retry-after"] = "1"
    if isinstance(error, Unauthenticated):
        response.headers["www-authenticate"] = "Bearer"
    return response
