"""The errors that a reverse proxy makes up, which say nothing about what the arena would answer."""

import re
from http import HTTPStatus
from typing import Any

import grpc


def http_status(error: Any) -> int | None:
    """Return the HTTP status of an answer that was not gRPC at all, or None for any other."""
    found = re.search(r"Received http2 header with status: (\d+)", str(error.details()))
    return int(found[1]) if found else None


def is_too_large(error: Any) -> bool:
    """Return whether a proxy refused the call for its size."""
    return http_status(error) == HTTPStatus.REQUEST_ENTITY_TOO_LARGE


def is_cut_off(error: Any) -> bool:
    """Return whether the call was ended with no answer, so that it may have been carried out.

    A proxy does that when the server dies, and a stopping server does it to a slow call.
    """
    if error.code() is grpc.StatusCode.CANCELLED:
        return True
    vague = error.code() in (grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN)
    return vague and any(sign in str(error.details()) for sign in ("RST_STREAM", "Stream removed"))


def is_proxy_outage(error: Any) -> bool:
    """Return whether a proxy ended the call in the arena's place, as while the server is away.

    gRPC turns a proxy's 401, 403 and 404 into statuses that would be final if the arena sent them.
    Some proxies send UNIMPLEMENTED themselves when they have no route.
    """
    if http_status(error):
        return not is_too_large(error)
    return error.code() is grpc.StatusCode.UNIMPLEMENTED or is_cut_off(error)


def explain(error: Any, address: str) -> str:
    """Return a failed call's message. That of a proxy's error says what to do."""
    if is_too_large(error):
        return (
            f"The reverse proxy at {address} refused the upload as too large (HTTP 413). "
            "Ask the arena's operator to raise the proxy's limit. "
            "In nginx it is client_max_body_size, which is 1 MB by default."
        )
    if status := http_status(error):
        return (
            f"A reverse proxy or web server at {address} answered HTTP {status} in the arena's "
            "place. Check the address, and that the arena is running behind it."
        )
    if error.code() is grpc.StatusCode.UNIMPLEMENTED:
        return (
            f"The server at {address} does not know this call. "
            "It may be an older arena, or a reverse proxy with no route to one."
        )
    return str(error.details() or error.code().name)
