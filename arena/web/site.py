"""The site's routes, and the cache through which visitors share each page."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from arena.client.connection import Connection
from arena.common.errors import NotFound, TimedOut, Unauthenticated
from arena.v1.arena_pb2 import GetArenaRequest, GetArenaResponse
from arena.web import downloads, errors
from arena.web.admin.routes import Console
from arena.web.api import routes as api
from arena.web.api.uploads import Uploads
from arena.web.base_path import BasePath
from arena.web.cache import Cache
from arena.web.channel import SharedChannel
from arena.web.guards import RefuseOtherSites
from arena.web.me.routes import AuthorPages
from arena.web.page import Page, PageContext, Redirect, query_of
from arena.web.pages import bots, games, ladder, ratings, replay, rules, throughput, tournaments
from arena.web.play.arena_pages import PlayPages
from arena.web.rendering import Rendered, Templates
from arena.web.sessions import Sessions, session_of
from arena.web.settings import SiteSettings
from arena.web.starters import starter_response
from arena.web.turns import Turns
from arena.web.tv.page import tv
from arena.web.visitor import Visitor

T = TypeVar("T")
PageBuilder = Callable[[PageContext], Page | Redirect]

# Each route's page function, and the seconds for which its viewers share the result.
_PAGES: dict[str, tuple[PageBuilder, float]] = {
    "/": (ratings.ratings, 1),
    "/rules": (rules.rules, 1),
    "/bots": (bots.bots, 1),
    "/bots/{id}": (bots.bot, 1),
    "/ladder": (ladder.ladder, 1),
    "/tournaments": (tournaments.tournaments, 1),
    "/tournaments/{id}": (tournaments.tournament, 1),
    "/games": (games.games, 0.7),
    "/games/{id}": (replay.replay, 0.4),
    "/tv": (tv, 0.4),
    "/throughput": (throughput.throughput, 1),
}
_TIMEOUT = 8  # seconds


class Site:
    """The web application of one arena. `app` is what an ASGI server runs."""

    def __init__(self, connection: Connection, settings: SiteSettings) -> None:
        self._base, self._templates = settings.base_path, Templates(settings.base_path)
        self._channel = SharedChannel(connection, settings.web_token)
        self._turns = Turns(3, _TIMEOUT)
        self._pages, self._shared = Cache(3), Cache(1)
        self._privacy, self._checks = Cache(1), Cache(2)  # apart, so wrong cookies stop no page
        self._downloads = downloads.Downloads(self._channel)
        uploads, sessions = Uploads(self._channel), Sessions(self._channel, self._base)
        authors = AuthorPages(self._base, self._channel, self._templates, sessions, uploads)
        routes = [
            Route(api.ROUTE, api.HttpApi(self._channel, uploads)),
            Route("/healthz", _health),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
            Route("/tournaments/{id}/{file}", self._download(downloads.tournament_file)),
            Route("/games/{id}/{file}", self._download(downloads.game_file)),
            Route("/starters/{language}.zip", self._starter),
            *(Route(path, self._page(*page)) for path, page in _PAGES.items()),
            *authors.routes(),
            *PlayPages(self._base, self._templates, self._channel, self._authenticate).routes(),
            *Console(self._base, self._channel, self._templates).routes(),
            Route("/{path:path}", sessions.sign_in_or_out, methods=["POST"]),
        ]
        middleware = [Middleware(BasePath, base=self._base), Middleware(RefuseOtherSites)]
        middleware.append(Middleware(errors.AnswerAtShutdown))
        self.app = Starlette(
            routes=routes, middleware=middleware, exception_handlers=errors.HANDLERS
        )
        self.app.router.redirect_slashes = False
        self.app.state.templates = self._templates

    def _page(self, make: PageBuilder, seconds: float) -> Callable[[Request], Awaitable[Response]]:
        def build(request: Request, reader: Visitor, cache: Cache) -> Rendered | Redirect:
            path, id = quote(request.scope["path"]), request.path_params.get("id", "")
            with (
                self._channel.client(reader.token, reader) as client,
                self._channel.client(reader.token, Visitor.of(request, None)) as asker,
            ):
                context = PageContext(self._base, path, id, query_of(request), client, cache, asker)
                page = make(context)
            if isinstance(page, Redirect):
                return page
            signed_in = bool(reader.token)
            return self._templates.render(page, context=context, path=path, signed_in=signed_in)

        async def endpoint(request: Request) -> Response:
            visitor = Visitor.of(request, await self._authenticate(request))
            # Who may register depends on whether the visitor is on the arena's own machine.
            key = request.scope["path"], visitor.is_local, *query_of(request).items()
            work = partial(build, request, visitor.among_all(), self._shared)
            try:
                page = await self._cached(request, self._pages, key, work, seconds)
            except NotFound:
                if not (staff := await self._staff(request)):
                    raise
                page = await asyncio.to_thread(build, request, staff, Cache(1))
            if isinstance(page, Redirect):
                return RedirectResponse(self._base + page.path, 303)
            return page.response(request)

        return endpoint

    def _download(self, make: downloads.FileBuilder) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            visitor = Visitor.of(request, await self._authenticate(request))
            file = partial(self._downloads.response, make, visitor.address, **request.path_params)
            try:
                return await file(reader=visitor.among_all())
            except NotFound:
                if not (staff := await self._staff(request)):
                    raise
                return await file(reader=staff)

        return endpoint

    async def _staff(self, request: Request) -> Visitor | None:
        """Return the visitor with their session, if they are signed in as staff.

        The staff may open what is hidden by its address. They get the same lists as everyone, so
        that an organiser's browser on a projector gives nothing away.
        """
        if (visitor := Visitor.of(request, session_of(request))).token:
            with suppress(Unauthenticated):
                known = await self._channel.call(visitor, GetArenaRequest(), GetArenaResponse)
                return visitor if known.caller_staff else None
        return None

    async def _starter(self, request: Request) -> Response:
        await self._authenticate(request)
        return await asyncio.to_thread(starter_response, request.path_params["language"])

    async def _authenticate(self, request: Request) -> str | None:
        """Return the visitor's checked session, or None if the arena is public and needs none."""
        arena = await _awaited(self._privacy.get(None, partial(self._channel.arena, None), 1))
        self._templates.arena_name, self._templates.offers_play = arena.name, arena.human_games
        if not arena.private:
            return None
        if not (session := session_of(request)):
            raise Unauthenticated("")
        await self._cached(request, self._checks, session, partial(self._channel.arena, session), 1)
        return session

    async def _cached(
        self, request: Request, cache: Cache, key: Hashable, work: Callable[[], T], seconds: float
    ) -> T:
        """Return a shared result. Only a visitor who has it made must wait for a turn."""
        shared: Future[T] | None = cache.find(key)
        if shared:
            return await _awaited(shared)
        async with self._turns.of(Visitor.of(request, None).address):
            return await _awaited(cache.get(key, work, seconds))


async def _health(request: Request) -> Response:
    return PlainTextResponse("ok\n")


async def _awaited(future: Future[T]) -> T:
    """Return a shared future's result, or raise TimedOut and leave it running for the others."""
    if not future.done():
        waiting = asyncio.wrap_future(future)
        waiting.add_done_callback(lambda done: done.cancelled() or done.exception())
        if not (await asyncio.wait([waiting], timeout=_TIMEOUT))[0]:
            raise TimedOut("The arena is slow to answer.")
    return future.result()
