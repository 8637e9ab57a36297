"""The scenes that every channel of the TV is made of: one ply of a game, or a card of text."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from arena.common.errors import NotFound
from arena.v1.games_pb2 import Game, GetGameRequest
from arena.web.board import frame_at
from arena.web.page import Page, PageContext

LAST_PLY = 999  # in an address, it stands for whichever ply is the last
RESULT_SECONDS, WAIT_SECONDS = 6, 2
_PLY_SECONDS, _LIVE_SECONDS = 0.65, 0.5


@dataclass(frozen=True, slots=True)
class Links:
    """The addresses that tv.js goes to from a scene."""

    next: str
    seconds: float
    """How long the scene stays before `next` is shown."""
    first: str = ""
    back: str = ""
    last: str = ""


def card(name: str, links: Links, **values: Any) -> Page:
    """Return a scene from a template in templates/tv. It is tv.js that moves on from it."""
    return Page(f"tv/{name}", {"links": links, **values}, 0)


def find_game(context: PageContext, id: str) -> Game | None:
    """Return a running or finished game, or None if it was interrupted or is void."""
    with suppress(NotFound):
        request = GetGameRequest(id=id, allow_running=True)
        game = context.client.call(context.client.games.GetGame, request).game
        return None if game.HasField("void_reason") else game
    return None


def game_scene(context: PageContext, game: Game, afterwards: str) -> dict[str, Any]:
    """Return the values for templates/tv/game.html, at the ply that the address asks for.

    They hold nothing that happened after that ply, so no template can give the result away.
    Without a ply, a running game is joined at its latest.
    """
    plies, is_live = len(game.replay.actions), not game.results
    ply = min(context.number("ply", plies if is_live else 0), plies)
    is_over = ply == plies and not is_live
    following = afterwards if is_over else context.link(ply=min(ply + 1, plies))
    seconds = RESULT_SECONDS if is_over else _LIVE_SECONDS if is_live else _PLY_SECONDS
    others = (context.link(ply=each) for each in (0, max(0, ply - 1), LAST_PLY))
    return {
        "links": Links(following, WAIT_SECONDS if game.walkover else seconds, *others),
        "game": game if is_over else _unfinished(game, ply),
        "frame": frame_at(game, ply) if game.HasField("replay") else None,
        "ply": ply,
        "live": is_live,
    }


def _unfinished(game: Game, plies: int) -> Game:
    """Return a copy of the game as it stood after that many plies."""
    cut = Game()
    cut.CopyFrom(game)
    for later in ("results", "notes", "end_time"):
        cut.ClearField(later)
    del cut.replay.seats[plies:], cut.replay.actions[plies:], cut.replay.times_ms[plies:]
    return cut
