"""The page /games/ID, which replays one game, running or finished."""

from dataclasses import dataclass

from arena.client.replays import action_name
from arena.common.errors import NotFound
from arena.common.records import FORFEIT, record_of
from arena.review.own_ice import Mistake, OwnIceReview
from arena.v1.games_pb2 import Game, GetGameRequest
from arena.web.board import frames
from arena.web.charts import Chart, Scale
from arena.web.page import Address, Page, PageContext
from arena.web.reviews import Reviews

_USUAL_PLIES = 56  # the width of a running game's chart, until it needs more


@dataclass(frozen=True, slots=True)
class PlyRow:
    """A ply in the list of moves."""

    seat: int
    action: str
    ms: int
    credited_ms: int
    note: str
    explanation: str
    mistake: Mistake | None


def replay(context: PageContext) -> Page:
    """Return a game's page, which refreshes until the game has ended and has been reviewed."""
    return replay_of(_get(context), context, context.reviews)


def replay_of(game: Game, address: Address, reviews: Reviews) -> Page:
    """Return the page of a game that has been fetched, at the ply that the address asks for."""
    if not game.HasField("replay"):
        return Page("unplayed", {"game": game}, 0 if game.results else 0.5)
    live, shown = not game.results, frames(game)
    last = len(shown) - 1
    reviewing = None if live else reviews.of(record_of(game))
    settled = bool(reviewing and reviewing.done())
    review = reviewing.result() if reviewing and settled else None
    scores = [
        [(ply, frame["fish"][seat]) for ply, frame in enumerate(shown)]
        for seat in range(len(game.bots))
    ]
    width = max(last, _USUAL_PLIES) if live else last
    values = {
        "game": game,
        "live": live,
        "frames": shown,
        "ply": min(address.number("ply", last if live else 0), last),
        "plies": _ply_rows(game, review),
        "chart": Chart.of(scores, (0, width), Scale.over([0, *shown[-1]["fish"]], 20, 3)),
        "width": width,
        "review": review,
        "settled": settled,
    }
    return Page("replay", values, 0 if settled else 0.5)


def _get(context: PageContext) -> Game:
    request = GetGameRequest(id=context.id, allow_running=True)
    try:
        return context.client.call(context.client.games.GetGame, request).game
    except NotFound:
        raise NotFound(
            f"There is no game {context.id[:40]!r}. If it was running, it has been interrupted: it "
            "counts for nobody, and is played again under a new id unless it was cancelled."
        ) from None


def _ply_rows(game: Game, review: OwnIceReview | None) -> list[PlyRow]:
    replay = game.replay
    mistakes = {mistake.ply - 1: mistake for mistake in review.mistakes} if review else {}
    return [
        PlyRow(
            seat,
            action_name(action),
            ms,
            replay.credited_ms.get(ply, 0),
            game.notes.get(ply, ""),
            game.results[seat].explanation if game.results and action == FORFEIT else "",
            mistakes.get(ply),
        )
        for ply, (seat, action, ms) in enumerate(
            zip(replay.seats, replay.actions, replay.times_ms, strict=True)
        )
    ]
