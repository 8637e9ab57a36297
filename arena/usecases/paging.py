"""Cutting lists into pages.

A page token is a position counted from the list's start, or a name, so it survives additions.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from arena.common.errors import Invalid

T = TypeVar("T")

DEFAULT_SIZE, LARGEST_SIZE = 50, 200


class PageRequest(Protocol):
    """The page that a caller asks for. Every List request of the protocol is one."""

    page_size: int
    page_token: str


@dataclass(frozen=True, slots=True)
class ListPage(Generic[T]):
    """One page of a list."""

    items: Sequence[T]
    next_token: str
    """The token of the next page, or empty after the last."""


def size(request: PageRequest) -> int:
    """Return how many items the page may have."""
    return min(request.page_size or DEFAULT_SIZE, LARGEST_SIZE)


def page(request: PageRequest, items: Sequence[T]) -> ListPage[T]:
    """Return the requested page, going forwards from the first item."""
    start = _position(request, 0, len(items))
    stop = min(start + size(request), len(items))
    return ListPage(items[start:stop], str(stop) if stop < len(items) else "")


def page_backwards(request: PageRequest, items: Sequence[T]) -> ListPage[T]:
    """Return the requested page, going backwards from the last item."""
    stop = _position(request, len(items), len(items))
    start = max(0, stop - size(request))
    return ListPage(items[start:stop][::-1], str(start) if start else "")


def rest(request: PageRequest, items: range, forwards: bool) -> range:
    """Return the items from the first of the requested page on, in the order of paging."""
    if forwards:
        return items[_position(request, 0, len(items)) :]
    return items[: _position(request, len(items), len(items))][::-1]


def token_for_rest(left: int, total: int, forwards: bool) -> str:
    """Return the token of the page that follows when `left` of `total` items are unread."""
    return str(total - left if forwards else left) if left else ""


def page_of_names(request: PageRequest, names: Sequence[str]) -> ListPage[str]:
    """Return the requested page of sorted names. Its token is the last name on it."""
    start = bisect_right(names, request.page_token)
    stop = start + size(request)
    return ListPage(names[start:stop], names[stop - 1] if stop < len(names) else "")


def number_in_token(request: PageRequest) -> int | None:
    """Return the number that the request's token is, or None if it has none. Raises Invalid."""
    token = request.page_token
    if token and not (token.isascii() and token.isdigit() and len(token) < 20):
        raise Invalid("page_token must be empty, or the next_page_token of an earlier response.")
    return int(token) if token else None


def _position(request: PageRequest, default: int, most: int) -> int:
    return default if (number := number_in_token(request)) is None else min(number, most)
