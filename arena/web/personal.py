"""What the pages that are made for one visitor have in common: their context, forms and answers."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar
from urllib.parse import quote

from google.protobuf.message import Message
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from arena.common.errors import ArenaError
from arena.v1.arena_pb2 import Arena, GetArenaRequest, GetArenaResponse
from arena.web import errors
from arena.web.channel import SharedChannel
from arena.web.forms import read_form
from arena.web.page import Address, Page, Redirect, query_of
from arena.web.rendering import Templates
from arena.web.visitor import Visitor

R = TypeVar("R", bound=Message)


@dataclass(frozen=True, slots=True)
class VisitorContext(Address):
    """What one visitor's page is built from. Such a page is never cached."""

    arena: Arena
    form: Mapping[str, str]
    """The fields that were posted."""
    problem: str
    """Why the posted form was refused, for the page that shows it again."""
    visitor: Visitor
    channel: SharedChannel

    async def call(self, request: Message, response: type[R]) -> R:
        """Make the unary call that takes this request, with the visitor's session."""
        return await self.channel.call(self.visitor, request, response)


C = TypeVar("C", bound=VisitorContext)
T = TypeVar("T")


class PersonalPages(ABC, Generic[C, T]):
    """Serves pages and forms with contexts of type C. A form ends in a Redirect or in a T."""

    def __init__(self, base: str, channel: SharedChannel, templates: Templates) -> None:
        self._base, self._channel, self._templates = base, channel, templates

    @abstractmethod
    async def _context(self, request: Request) -> C:
        """Return the request's context, or raise the ArenaError that turns the visitor away."""

    @abstractmethod
    async def _answer(self, request: Request, context: C, done: T) -> Response:
        """Return the response to a form that has not ended in a Redirect."""

    def _routes(
        self,
        pages: Mapping[str, Callable[[C], Awaitable[Page]]],
        forms: Mapping[str, tuple[Callable[[C], Awaitable[Redirect | T]], str]],
    ) -> list[Route]:
        """Return the routes. Each form names the page that shows it again if it is refused."""
        return [
            *(Route(path, partial(self._page, make)) for path, make in pages.items()),
            *(
                Route(path, partial(self._form, act, page, pages[page]), methods=["POST"])
                for path, (act, page) in forms.items()
            ),
        ]

    async def _page(self, make: Callable[[C], Awaitable[Page]], request: Request) -> Response:
        context = await self._context(request)
        return self._render(request, context, await make(context))

    async def _form(
        self,
        act: Callable[[C], Awaitable[Redirect | T]],
        path: str,
        make: Callable[[C], Awaitable[Page]],
        request: Request,
    ) -> Response:
        context = replace(await self._context(request), form=await self._read_form(request))
        try:
            done = await act(context)
        except ArenaError as error:
            if not (status := errors.refusal_status(error)):
                raise
            context = replace(context, path=path.format(id=quote(context.id)), problem=str(error))
            return self._render(request, context, replace(await make(context), refresh=0), status)
        if isinstance(done, Redirect):
            return RedirectResponse(self._base + done.path, 303)
        return await self._answer(request, context, done)

    async def _read_form(self, request: Request) -> Mapping[str, str]:
        return await read_form(request)

    async def _identify(
        self, request: Request, visitor: Visitor
    ) -> tuple[GetArenaResponse, dict[str, Any]]:
        """Return who the arena takes the visitor for, and the fields of a VisitorContext."""
        known = await self._channel.call(visitor, GetArenaRequest(), GetArenaResponse)
        self._templates.arena_name = known.arena.name
        self._templates.offers_play = known.arena.human_games
        return known, {
            "base": self._base,
            "path": quote(request.scope["path"]),
            "id": request.path_params.get("id", ""),
            "query": query_of(request),
            "arena": known.arena,
            "form": {},
            "problem": "",
            "visitor": visitor,
            "channel": self._channel,
        }

    def _render(self, request: Request, context: C, page: Page, status: int = 200) -> Response:
        more = {"context": context, "path": context.path, "signed_in": bool(context.visitor.token)}
        return self._templates.render(page, **more).response(request, status)
