"""The types that page functions work with: each takes a PageContext and returns a Page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from starlette.requests import Request

from arena.client.calls import Client
from arena.common.errors import Invalid, NotFound
from arena.v1.bots_pb2 import Bot
from arena.web.cache import Cache

T = TypeVar("T")

# Any other parameter is dropped, so that it cannot make a new page of an old one.
PARAMETERS = (
    *("tv", "game", "knockout", "match", "part"),
    *("players", "version", "tournament", "bot", "opponent", "ply", "ladder", "saved"),
    *("page", "columns", "versions", "groups", "round", "tables", "from", "live", "tag"),
    *("find", "who", "timezone"),
    *("q", "opponent_version", "outcome", "forfeit", "only", "stage"),
)


def query_of(request: Request) -> dict[str, str]:
    """Return the request's query parameters that pages know, always in the same order."""
    return {name: request.query_params[name] for name in PARAMETERS if name in request.query_params}


@dataclass(frozen=True, slots=True)
class Page:
    """The name of a template, without ".html", and the values to render it with."""

    template: str
    values: dict[str, Any]
    refresh: float = 2
    """Seconds until a browser asks for it again, or 0 for never."""


@dataclass(frozen=True, slots=True)
class Redirect:
    """The answer of a page function that sends the browser to another address."""

    path: str
    """An address of the site without the base path, such as "/games?bot=ada"."""


@dataclass(frozen=True, slots=True)
class Slice(Generic[T]):
    """One page of a list, with links to its neighbours."""

    items: Sequence[T]
    start: int
    previous: str
    next: str


@dataclass(frozen=True, slots=True)
class Address:
    """The address that a page was asked for at, with helpers for its parameters and links."""

    base: str
    """What every link starts with, as in f"{base}/games". It is empty without --base-path."""
    path: str
    """The page's path without `base`."""
    id: str
    """The part of the path that says which bot, tournament or game."""
    query: Mapping[str, str]

    def number(self, name: str, default: int = 0) -> int:
        """Return a query parameter as a whole number. Raises Invalid if it is something else."""
        text = self.query.get(name) or str(default)
        if not (text.isascii() and text.isdigit() and len(text) < 8):
            raise Invalid(f"In the address, `{name}` must be a whole number.")
        return int(text)

    def link(self, **changes: object) -> str:
        """Return this page's address with some parameters changed. None drops a parameter."""
        query = {k: v for k, v in {**self.query, **changes}.items() if v is not None}
        return self.base + (f"{self.path}?{urlencode(query)}" if query else self.path)

    def slice(self, items: Sequence[T], size: int, name: str = "page") -> Slice[T]:
        """Return the part of a list that the parameter `name` asks for, or raise NotFound."""
        page = self.number(name) or 1
        start = (page - 1) * size
        if page > 1 and start >= len(items):
            raise NotFound(f"This list has no page {page}.")
        return Slice(
            items[start : start + size],
            start,
            self.link(**{name: page - 1}) if page > 1 else "",
            self.link(**{name: page + 1}) if start + size < len(items) else "",
        )

    def token_slice(self, items: Sequence[T], token: str, name: str = "from") -> Slice[T]:
        """Return one of the server's pages of a list, with links to the first and the next.

        `token` is the server's token for the next page, and the parameter `name` carries it.
        """
        first = self.link(**{name: None}) if self.query.get(name) else ""
        return Slice(items, 0, first, self.link(**{name: token}) if token else "")


@dataclass(frozen=True, slots=True)
class PageContext(Address):
    """What a shared page is built from: its address, a client, and caches that all pages share.

    The page is cached for every visitor of that address, so nothing in it may depend on who asked.
    """

    client: Client
    cache: Cache
    asker: Client
    """A client with the limits of the one visitor for whom the page is being built.

    It is for ordering costly work, of which no visitor may take more than a share.
    """

    def bots(self) -> dict[str, Bot]:
        """Return all registered bots by name, from a list that pages share for a second."""

        def by_name() -> dict[str, Bot]:
            return {bot.name: bot for bot in self.client.all_bots()}

        return self.cache.get("bots", by_name, 1).result()
