"""The pages without an arena: a person's game against local bots, or the games of a file."""

import asyncio
import socket
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

from google.protobuf.message import Message
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from arena.common.errors import Invalid, NotFound
from arena.common.records import game_of, record_of
from arena.common.text_files import json_line
from arena.review.queue import ReviewQueue
from arena.rules import record
from arena.rules.record import Record
from arena.v1 import human_games_pb2 as pb
from arena.v1.games_pb2 import Game
from arena.web import errors
from arena.web.guards import RefuseOtherSites
from arena.web.page import Address, Page, query_of
from arena.web.pages.replay import replay_of
from arena.web.play.table import R, TablePages
from arena.web.rendering import Templates
from arena.web.serving import guarded_server
from arena.web.settings import SiteSettings
from arena.workshop.human_match import HumanMatch
from arena.workshop.record_file import RecordFile

_ROWS = 100


async def serve_match(
    match: HumanMatch, listener: socket.socket, on_ready: Callable[[], None]
) -> None:
    """Serve the match's games and their replays, until SIGINT or SIGTERM."""

    def find(id: str) -> tuple[Game, Record]:
        if not (game := match.table(id).game).results:
            raise NotFound("This game has no result, and so no replay.")
        return game, record_of(game)

    async def latest(request: Request) -> Response:
        return RedirectResponse(f"/play/{match.latest.game.id}", 303)

    site = _LocalSite(find)
    routes = [
        Route("/", latest),
        Route("/play", latest),
        *_MatchPages(match, site.templates).routes(),
    ]
    await site.serve(routes, listener, on_ready)


async def serve_file(
    file: RecordFile, listener: socket.socket, on_ready: Callable[[], None]
) -> None:
    """Serve a list of the file's games and their replays, until SIGINT or SIGTERM.

    A game's address has its place in the file, since ids may repeat or be missing.
    """

    def find(id: str) -> tuple[Game, Record]:
        if not (id.isascii() and id.isdigit() and len(id) < 10 and 0 < int(id) <= len(file)):
            raise NotFound(f"The file has the games 1 to {len(file):,}.")
        game = game_of(played := file.record(int(id)))
        game.id = id
        return game, played

    def row(place: int) -> Game | str:
        try:
            return game_of(file.record(place))
        except Invalid as error:
            return str(error)

    async def listing(request: Request) -> Response:
        places = _address(request).slice(range(1, len(file) + 1), _ROWS)
        values = {"file": file, "places": places, "games": list(map(row, places.items))}
        return site.respond(request, Page("play/file", values, 0))

    site = _LocalSite(find)
    await site.serve([Route("/", listing)], listener, on_ready)


class _LocalSite:
    """What both kinds of site have: replays with their reviews, and the arena's guards."""

    def __init__(self, find: Callable[[str], tuple[Game, Record]]) -> None:
        self.templates = Templates("", in_arena=False)
        self._find, self._reviews = find, ReviewQueue()

    def respond(self, request: Request, page: Page) -> Response:
        return self.templates.render(page, path="/", signed_in=False).response(request)

    async def serve(
        self, routes: Sequence[Route], listener: socket.socket, on_ready: Callable[[], None]
    ) -> None:
        app = Starlette(
            routes=[
                Mount("/static", StaticFiles(directory=Path(errors.__file__).with_name("static"))),
                Route("/games/{id}", self._replay),
                Route("/games/{id}/record.json", self._record),
                *routes,
            ],
            middleware=[Middleware(RefuseOtherSites), Middleware(errors.AnswerAtShutdown)],
            exception_handlers=errors.HANDLERS,
        )
        app.state.templates = self.templates
        reviewing = asyncio.create_task(self._reviews.run())
        try:
            await guarded_server(app, listener, SiteSettings(), on_ready).serve([listener])
        finally:
            reviewing.cancel()

    async def _replay(self, request: Request) -> Response:
        game, played = self._find(request.path_params["id"])
        return self.respond(request, replay_of(game, _address(request), self._reviews.ask(played)))

    async def _record(self, request: Request) -> Response:
        _, played = self._find(request.path_params["id"])
        return Response(json_line(record.to_json(played)), media_type="application/json")


class _MatchPages(TablePages):
    """Answers HumanGameService's requests itself. Whoever can reach the port is the person."""

    def __init__(self, match: HumanMatch, templates: Templates) -> None:
        super().__init__("", templates)
        self._match = match

    async def _call(self, request: Request, message: Message, response: type[R]) -> R:
        answer: Any = response()
        match message:
            case pb.CreateHumanGameRequest():
                answer.human_game.CopyFrom((await self._match.start()).show(yours=True))
            case pb.GetHumanGameRequest():
                answer.human_game.CopyFrom(self._match.table(message.id).show(yours=True))
            case pb.PlayHumanTurnRequest():
                self._match.table(message.id).move(message.plies, message.action)
            case pb.GiveUpHumanGameRequest():
                self._match.table(message.id).give_up()
        return cast(R, answer)


def _address(request: Request) -> Address:
    return Address("", request.scope["path"], request.path_params.get("id", ""), query_of(request))
