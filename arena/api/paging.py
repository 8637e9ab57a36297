"""Pages of a list. A token is a position counted from the list's start, so it survives appends."""

from dataclasses import dataclass
from typing import Protocol

from arena.errors import Invalid

DEFAULT_SIZE, LARGEST_SIZE = 50, 200


class Paged(Protocol):
    page_size: int
    page_token: str


@dataclass(frozen=True, slots=True)
class Page:
    start: int
    stop: int
    next_token: str


def size(request: Paged) -> int:
    return min(request.page_size or DEFAULT_SIZE, LARGEST_SIZE)


def page(request: Paged, total: int, backwards: bool = False) -> Page:
    token = request.page_token
    if token and not (token.isascii() and token.isdigit() and len(token) < 20):
        raise Invalid("page_token must be empty, or the next_page_token of an earlier response.")
    if backwards:
        stop = min(int(token or total), total)
        start = max(0, stop - size(request))
        return Page(start, stop, str(start) if start else "")
    start = min(int(token or 0), total)
    stop = min(start + size(request), total)
    return Page(start, stop, str(stop) if stop < total else "")
