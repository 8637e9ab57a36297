"""The page of a person's game, and the routes by which they play. They need no arena."""

import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from google.protobuf.message import Message
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from arena.client.replays import positions
from arena.common.errors import Invalid, NotFound
from arena.common.records import FORFEIT
from arena.rules.board import NAMES
from arena.rules.position import PENGUINS
from arena.v1 import human_games_pb2 as pb
from arena.web.board import Frame, frames
from arena.web.forms import read_form
from arena.web.guards import PRIVATE
from arena.web.page import Page
from arena.web.rendering import Templates

R = TypeVar("R", bound=Message)

_COOKIE = "arena_player"
_COOKIE_SECONDS = 30 * 86_400
_PAST_THE_END = 999  # plies


class TablePages(ABC):
    """Serves /play/ID and its forms. A subclass says who answers HumanGameService's requests."""

    def __init__(self, base: str, templates: Templates) -> None:
        self._base, self._templates = base, templates

    @abstractmethod
    async def _call(self, request: Request, message: Message, response: type[R]) -> R:
        """Return the answer to a request of HumanGameService, or raise its ArenaError."""

    def routes(self) -> list[Route]:
        """Return the routes of a game's page and of its forms."""
        return [
            Route("/play/start", self._start, methods=["POST"]),
            Route("/play/{id}", self._table),
            Route("/play/{id}/move", self._move, methods=["POST"]),
            Route("/play/{id}/give-up", self._give_up, methods=["POST"]),
        ]

    async def _start(self, request: Request) -> Response:
        return await self._create(request, await read_form(request))

    async def _create(self, request: Request, form: Mapping[str, str]) -> Response:
        asked = pb.CreateHumanGameRequest(key=key_of(request), opponents=opponents_in(form))
        if seat := form.get("seat"):
            asked.seat = len(asked.opponents) if seat == "last" else _number(seat, "seat")
        made = await self._call(request, asked, pb.CreateHumanGameResponse)
        return self._with_key(
            request, asked.key, self._redirect(f"/play/{made.human_game.game.id}")
        )

    async def _table(self, request: Request) -> Response:
        """Show the game after at most `step` plies. Past its end, go on to its replay."""
        step = _number(request.query_params.get("step", str(_PAST_THE_END)), "step")
        asked = pb.GetHumanGameRequest(id=request.path_params["id"], key=key_of(request))
        try:
            shown = (await self._call(request, asked, pb.GetHumanGameResponse)).human_game
        except NotFound as error:
            return self._render(request, Page("play/gone", {"why": str(error)}, 0), 404)
        if shown.game.results and step > (last := len(shown.game.replay.actions)):
            return self._redirect(f"/games/{shown.game.id}?ply={last}")
        return self._render(request, _table_page(shown, step))

    async def _move(self, request: Request) -> Response:
        form = await read_form(request)
        numbers = {name: _number(form.get(name, ""), name) for name in ("plies", "action")}
        asked = pb.PlayHumanTurnRequest(
            id=request.path_params["id"], key=key_of(request), **numbers
        )
        await self._call(request, asked, pb.PlayHumanTurnResponse)
        return Response(status_code=204)

    async def _give_up(self, request: Request) -> Response:
        asked = pb.GiveUpHumanGameRequest(id=request.path_params["id"], key=key_of(request))
        await self._call(request, asked, pb.GiveUpHumanGameResponse)
        return self._redirect(f"/play/{asked.id}")

    def _redirect(self, path: str) -> Response:
        return RedirectResponse(self._base + path, 303)

    def _render(self, request: Request, page: Page, status: int = 200) -> Response:
        signed_in = getattr(request.state, "signed_in", False)
        rendered = self._templates.render(page, path="/play", signed_in=signed_in)
        return rendered.response(request, status)

    def _with_key(self, request: Request, key: str, response: Response) -> Response:
        path, secure = f"{self._base}/play", request.scope["scheme"] == "https"
        response.set_cookie(_COOKIE, key, _COOKIE_SECONDS, path=path, secure=secure, httponly=True)
        return response


def key_of(request: Request) -> str:
    """Return the key in the browser's cookie, or else a new one, and mark the answer as private."""
    request.scope[PRIVATE] = True
    key = request.cookies.get(_COOKIE, "")
    return key if re.fullmatch("[0-9a-f]{48}", key) else secrets.token_hex(24)


def opponents_in(form: Mapping[str, str]) -> list[str]:
    """Return the bots that a form names, in its fields bot1 to bot3."""
    return [name for number in (1, 2, 3) if (name := form.get(f"bot{number}"))]


def _number(text: str, name: str) -> int:
    if not re.fullmatch("[0-9]{1,4}", text):
        raise Invalid(f"`{name}` must be a whole number below 10,000.")
    return int(text)


class _Ply(NamedTuple):
    """A ply, for the line that tells it. A placement has no source, and a forfeit no target."""

    seat: int
    source: str = ""
    target: str = ""
    fish: int = 0


def _table_page(shown: pb.HumanGame, step: int) -> Page:
    game, own = shown.game, shown.game.human_seat
    seen = frames(game)[: step + 1]
    frame, plies, seats, actions = seen[-1], len(seen) - 1, game.replay.seats, game.replay.actions
    is_latest = plies == len(actions)
    legal = list(shown.legal_actions) if shown.yours and is_latest else []
    since = max((n for n in range(plies) if seats[n] == own), default=0)
    position, herd = positions(game)[plies], PENGUINS[len(game.bots)]
    values = {
        "shown": shown,
        "game": game,
        "state": pb.HumanGameState.Name(shown.state).removeprefix("HUMAN_GAME_STATE_").lower(),
        "frame": frame,
        # A penguin that is not placed yet waits unseen, so that the page keeps its elements.
        "herds": [[*placed, *[0] * (herd - len(placed))] for placed in frame["penguins"]],
        "recent": list(map(_ply, seats[since:plies], actions[since:], seen[since:])),
        "plies": plies,
        "is_latest": is_latest,
        "legal": legal,
        "to_place": position.players[own].unplaced,
        "is_skipped": frame["turn"] in seats[since + 1 : plies] and own in seats[:plies],
    }
    return Page("play/table", values, 0)


def _ply(seat: int, action: int, before: Frame) -> _Ply:
    if action == FORFEIT:
        return _Ply(seat)
    source, target = divmod(action, 100)
    if source == target:
        return _Ply(seat, target=NAMES[target])
    return _Ply(seat, NAMES[source], NAMES[target], int(before["floes"][source]))
