"""Pages of a list. A token is a position counted from the list's start, so it survives appends."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Protocol

from arena.common.errors import Invalid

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


def of_names(request: Paged, names: list[str]) -> tuple[list[str], str]:
    """A page of sorted names and the next token, which is a name and so survives insertions."""
    start = bisect_right(names, request.page_token)
    stop = start + size(request)
    return names[start:stop], names[stop - 1] if stop < len(names) else ""
