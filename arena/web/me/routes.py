"""The routes /join and /me, and what they have in common: the session, forms and rendering."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from arena.common.errors import ArenaError, Denied, Unauthenticated
from arena.v1.arena_pb2 import GetArenaRequest, GetArenaResponse
from arena.web import errors
from arena.web.api.uploads import Uploads
from arena.web.channel import SharedChannel
from arena.web.forms import read_form
from arena.web.me import code, games, home, join, settings, versions
from arena.web.me.context import AuthorContext, NewToken
from arena.web.page import PARAMETERS, Page, Redirect
from arena.web.rendering import Templates
from arena.web.reviews import Reviews
from arena.web.sessions import Sessions, session_of
from arena.web.visitor import Visitor

PageBuilder = Callable[[AuthorContext], Awaitable[Page]]
Action = Callable[[AuthorContext], Awaitable[Redirect | NewToken]]

_PAGES: dict[str, PageBuilder] = {
    "/join": join.join,
    "/me": home.home,
    "/me/status": home.status,
    "/me/versions": versions.versions,
    "/me/trials/{id}": versions.trial,
    "/me/games": games.games,
    "/me/games/{id}": games.game,
    "/me/settings": settings.settings,
}
# What each form does, and the page that shows the form again if it is refused.
_FORMS: dict[str, tuple[Action, str]] = {
    "/join": (join.register, "/join"),
    "/me/use": (versions.use, "/me/versions"),
    "/me/match": (games.start_match, "/me/games"),
    "/me/profile": (settings.edit_profile, "/me/settings"),
    "/me/rotate": (settings.rotate_token, "/me/settings"),
}


class AuthorPages:
    """Serves the authors' pages. Every call is made with the visitor's own session."""

    def __init__(
        self,
        base: str,
        channel: SharedChannel,
        templates: Templates,
        sessions: Sessions,
        uploads: Uploads,
        reviews: Reviews,
    ) -> None:
        self._base, self._channel, self._templates = base, channel, templates
        self._sessions, self._uploads, self._reviews = sessions, uploads, reviews

    def routes(self) -> list[Route]:
        """Return the routes of the pages, of their forms, and of the code's way in and out."""
        post = partial(Route, methods=["POST"])
        return [
            *(Route(path, partial(self._page, make)) for path, make in _PAGES.items()),
            *(post(path, partial(self._form, *form)) for path, form in _FORMS.items()),
            post("/me/submit", self._submit),
            Route("/me/versions/{id}/code.tar.gz", self._download),
        ]

    async def _page(self, make: PageBuilder, request: Request) -> Response:
        try:
            context = await self._context(request)
        except Unauthenticated:
            return RedirectResponse(f"{self._base}/join", 303)
        return self._render(request, context, await make(context))

    async def _form(self, act: Action, page: str, request: Request) -> Response:
        context = replace(await self._context(request), form=await read_form(request))
        try:
            done = await act(context)
        except ArenaError as error:
            if not (status := errors.refusal_status(error)):
                raise
            context = replace(context, path=page, problem=str(error))
            again = replace(await _PAGES[page](context), refresh=0)
            return self._render(request, context, again, status)
        if isinstance(done, Redirect):
            return RedirectResponse(self._base + done.path, 303)
        context = replace(context, bot=done.bot)
        response = self._render(request, context, Page("me/token", {"new": done}, 0))
        with suppress(ArenaError):  # whatever else fails, the token must be shown
            await self._sessions.start(request, done.token, response)
        return response

    async def _submit(self, request: Request) -> Response:
        context = await self._context(request)
        await self._uploads.submit(request, context.visitor, context.bot)
        if errors.wants_text(request):
            return Response(status_code=204)
        return RedirectResponse(f"{self._base}/me", 303)

    async def _download(self, request: Request) -> Response:
        return await code.download(await self._context(request))

    async def _context(self, request: Request) -> AuthorContext:
        """Return the request's context. Beyond /join, it takes the valid session of a bot."""
        path, asked = quote(request.scope["path"]), request.query_params
        visitor = Visitor.of(request, session_of(request))
        if path == "/join":
            visitor = replace(visitor, token=None)
        elif not visitor.token:
            raise Unauthenticated("")
        known = await self._channel.call(visitor, GetArenaRequest(), GetArenaResponse)
        bot, self._templates.arena_name = known.caller_bot, known.arena.name
        if visitor.token and not bot:
            raise Denied("You are signed in as the organiser, who has no bot. Sign out first.")
        # A form names the bot that it was made for, since another tab may have signed in since.
        if bot and asked.get("bot", bot) != bot:
            raise Denied(f"This browser is now signed in as {bot}. Load the page again.")
        self._reviews.loop = asyncio.get_running_loop()
        return AuthorContext(
            base=self._base,
            path=path,
            id=request.path_params.get("id", ""),
            query={name: asked[name] for name in PARAMETERS if name in asked},
            arena=known.arena,
            bot=bot,
            form={},
            problem="",
            visitor=visitor,
            channel=self._channel,
            reviews=self._reviews,
        )

    def _render(
        self, request: Request, context: AuthorContext, page: Page, status: int = 200
    ) -> Response:
        more = {"context": context, "path": context.path, "signed_in": bool(context.bot)}
        return self._templates.render(page, **more).response(request, status)
