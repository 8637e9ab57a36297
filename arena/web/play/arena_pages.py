"""An arena's /play: choosing opponents, and passing the person's turns on to the server."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from google.protobuf.message import Message
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.common.errors import ArenaError, NotFound, Unauthenticated
from arena.v1 import human_games_pb2 as pb
from arena.web import errors
from arena.web.channel import SharedChannel
from arena.web.page import Page
from arena.web.pages.rules import midgame_picture
from arena.web.play.table import R, TablePages, key_of
from arena.web.rendering import Templates
from arena.web.visitor import Visitor


class PlayPages(TablePages):
    """Serves /play and its games. The web process keeps nothing of them, so any other can too."""

    def __init__(
        self,
        base: str,
        templates: Templates,
        channel: SharedChannel,
        authenticate: Callable[[Request], Awaitable[str | None]],
    ) -> None:
        """`authenticate` returns the session that a private arena needs, or else raises."""
        super().__init__(base, templates)
        self._channel, self._authenticate = channel, authenticate

    def routes(self) -> list[Route]:
        """Return the routes of the form that starts a game, and those of the game."""
        return [Route("/play", self._choose), *super().routes()]

    async def _call(self, request: Request, message: Message, response: type[R]) -> R:
        visitor = Visitor.of(request, await self._authenticate(request))
        request.state.signed_in = bool(visitor.token)
        return await self._channel.call(visitor, message, response)

    async def _choose(self, request: Request) -> Response:
        return await self._form(request, request.query_params)

    async def _create(self, request: Request, form: Mapping[str, str]) -> Response:
        try:
            return await super()._create(request, form)
        except Unauthenticated:  # the form for signing in must not post to this address
            return self._redirect("/play")
        except ArenaError as error:
            if not (status := errors.refusal_status(error)):
                raise
            return await self._form(request, form, str(error), status)

    async def _form(
        self, request: Request, chosen: Mapping[str, str], problem: str = "", status: int = 200
    ) -> Response:
        offered = await self._call(request, pb.ListOpponentsRequest(), pb.ListOpponentsResponse)
        own, unfinished = pb.GetHumanGameRequest(key=key_of(request)), None
        with suppress(NotFound):
            unfinished = (await self._call(request, own, pb.GetHumanGameResponse)).human_game.game
        values = {
            "offered": offered,
            "chosen": chosen,
            "problem": problem,
            "unfinished": unfinished,
            "picture": midgame_picture(),
        }
        response = self._render(request, Page("play/choose", values, 0), status)
        return self._with_key(request, own.key, response)
