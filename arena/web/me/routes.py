"""The routes /join and /me, and what they have in common: the session of a bot."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from arena.common.errors import ArenaError, Denied, Unauthenticated
from arena.web import errors
from arena.web.api.uploads import Uploads
from arena.web.channel import SharedChannel
from arena.web.me import code, games, home, join, settings, versions
from arena.web.me.context import AuthorContext, NewToken
from arena.web.page import Page, Redirect
from arena.web.personal import PersonalPages
from arena.web.rendering import Templates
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


class _IsStaff(Denied):
    """The visitor is signed in as staff, whose pages are the console."""


class AuthorPages(PersonalPages[AuthorContext, NewToken]):
    """Serves the authors' pages. Every call is made with the visitor's own session."""

    def __init__(
        self,
        base: str,
        channel: SharedChannel,
        templates: Templates,
        sessions: Sessions,
        uploads: Uploads,
    ) -> None:
        super().__init__(base, channel, templates)
        self._sessions, self._uploads = sessions, uploads

    def routes(self) -> list[Route]:
        """Return the routes of the pages, of their forms, and of the code's way in and out."""
        return [
            *self._routes(_PAGES, _FORMS),
            Route("/me/submit", self._submit, methods=["POST"]),
            Route("/me/versions/{id}/code.tar.gz", self._download),
        ]

    async def _page(self, make: PageBuilder, request: Request) -> Response:
        try:
            return await super()._page(make, request)
        except Unauthenticated:
            return RedirectResponse(f"{self._base}/join", 303)
        except _IsStaff:
            return RedirectResponse(f"{self._base}/admin", 303)

    async def _answer(self, request: Request, context: AuthorContext, done: NewToken) -> Response:
        signed_in = replace(context.visitor, token=done.token)
        context = replace(context, bot=done.bot, visitor=signed_in)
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
        visitor = Visitor.of(request, session_of(request))
        if request.scope["path"] == "/join":
            visitor = replace(visitor, token=None)
        elif not visitor.token:
            raise Unauthenticated("")
        known, fields = await self._identify(request, visitor)
        if known.caller_staff:
            raise _IsStaff("You are signed in as the organiser, who has no bot. Sign out first.")
        # A form names the bot that it was made for, since another tab may have signed in since.
        if (bot := known.caller_bot) and request.query_params.get("bot", bot) != bot:
            raise Denied(f"This browser is now signed in as {bot}. Load the page again.")
        return AuthorContext(**fields, bot=bot)
