"""Rendering pages as HTML. Printed values are escaped, and control characters spelled out."""

import gzip
import hashlib
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from arena.common.text import escape_controls
from arena.rules.drawing import SEAT_LETTERS
from arena.web import board, filters
from arena.web.game_lists import games_address
from arena.web.page import Page


def _inert_text(value: Any) -> Any:
    suspect = isinstance(value, str) and not isinstance(value, Markup) and not value.isprintable()
    return escape_controls(value) if suspect else value


@dataclass(frozen=True, slots=True)
class Rendered:
    """A page's HTML and its ETag. It is compressed once, however many visitors view it."""

    zipped: bytes
    tag: str

    def response(self, request: Request, status: int = 200) -> Response:
        """Return the page, compressed if the browser accepts that, or 304 if it has this copy."""
        headers = {"etag": self.tag, "vary": "accept-encoding"}
        if status == 200 and request.headers.get("if-none-match") == self.tag:
            return Response(None, 304, headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            return HTMLResponse(self.zipped, status, headers | {"content-encoding": "gzip"})
        return HTMLResponse(gzip.decompress(self.zipped), status, headers)


class Templates:
    """The site's templates. They start every link with BASE, as in href="{{ BASE }}/games"."""

    def __init__(self, base: str, in_arena: bool = True) -> None:
        """Without `in_arena`, the pages link to nothing that only an arena has."""
        self.offers_play = False
        """Whether the arena last said that people can play."""
        self.arena_name = ""
        """The name that the arena last gave, which error pages show too."""
        self._jinja = Environment(
            loader=PackageLoader("arena.web"),
            autoescape=True,
            finalize=_inert_text,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.filters.update(filters.FILTERS)
        self._jinja.globals.update(
            BASE=base, IN_ARENA=in_arena, LETTERS=SEAT_LETTERS, CELLS=board.CELLS, zip=zip
        )
        self._jinja.globals.update(games_address=games_address)
        for name in self._jinja.list_templates():  # compiled now, and not while a visitor waits
            self._jinja.get_template(name)

    def render(self, page: Page, **more: Any) -> Rendered:
        """Fill the page's template with its values and those in `more`, and return the result."""
        template = self._jinja.get_template(f"{page.template}.html")
        more["offers_play"] = self.offers_play
        more["arena_name"] = self.arena_name or "Fish Arena"
        text = template.render(page.values, kind=page.template, refresh=page.refresh, **more)
        html = text.encode()
        return Rendered(gzip.compress(html, 3), f'W/"{hashlib.sha256(html).hexdigest()[:20]}"')
