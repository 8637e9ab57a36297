"""The page /games/ID, which replays one game, running or finished."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from arena.client.replays import action_name
from arena.common.errors import NotFound, OverLimit
from arena.common.records import FORFEIT
from arena.review.queue import PENDING
from arena.v1 import games_pb2 as pb
from arena.web.board import Frame, frames
from arena.web.charts import Chart, Scale
from arena.web.page import Address, Page, PageContext, Redirect
from arena.web.review_view import ReviewView

_USUAL_PLIES = 56  # the width of a running game's chart, until it needs more
# Seconds between a page's looks at a review that is not there.
_REFRESH = {pb.REVIEW_STATE_PENDING: 1, pb.REVIEW_STATE_WITHHELD: 5}


@dataclass(frozen=True, slots=True)
class PlyRow:
    """A ply in the list of moves."""

    seat: int
    action: str
    ms: int
    credited_ms: int
    note: str
    explanation: str


def replay(context: PageContext) -> Page | Redirect:
    """Return a game's page, which refreshes until the game has ended and has been reviewed."""
    if "tv" in context.query:  # where the screens of version 0.1 were sent
        shown = {"tournament": context.query["tv"], "game": context.id, **context.query}
        return Redirect(f"/tv?{urlencode({k: v for k, v in shown.items() if v and k != 'tv'})}")
    found = _get(context)
    if found.HasField("interruption"):
        return interrupted(found.interruption, context)
    return replay_of(found.game, context, _review(context) if can_be_reviewed(found.game) else None)


def game_request(id: str) -> pb.GetGameRequest:
    """Return the request for a game in any state that has a page."""
    return pb.GetGameRequest(id=id, allow_running=True, allow_interrupted=True)


def interrupted(interruption: pb.Interruption, address: Address) -> Page:
    """Return the page of an interrupted game, which refreshes until it has a replacement."""
    values = {"interruption": interruption, "games": address.base + address.path.rpartition("/")[0]}
    return Page("interrupted", values, 0 if interruption.replacement_id else 2)


def can_be_reviewed(game: pb.Game) -> bool:
    """Return whether the game has ended and still has its moves."""
    return bool(game.results) and game.HasField("replay")


def replay_of(game: pb.Game, address: Address, review: pb.ReviewGameResponse | None) -> Page:
    """Return the page of any game, at the ply that the address asks for.

    `review` is the answer of ReviewGame or of a ReviewQueue, if the game `can_be_reviewed`.
    """
    if not game.HasField("replay"):
        return Page("unplayed", {"game": game}, 0 if game.results else 0.5)
    live, shown = not game.results, frames(game)
    last = len(shown) - 1
    width = max(last, _USUAL_PLIES) if live else last
    view = ReviewView.of(game, review.review) if review and review.HasField("review") else None
    values = {
        "game": game,
        "live": live,
        "frames": shown,
        "ply": min(address.number("ply", last if live else 0), last),
        "plies": _ply_rows(game),
        "chart": _fish_chart(shown, width),
        "width": width,
        "review": view,
        "better": view.better_moves() if view else {},
        "why_no_review": review.reason if review else "",
    }
    return Page("replay", values, _REFRESH.get(review.state, 0) if review else 0.5 * live)


def _get(context: PageContext) -> pb.GetGameResponse:
    try:
        return context.client.call(context.client.games.GetGame, game_request(context.id))
    except NotFound:
        raise NotFound(
            f"There is no game {context.id[:40]!r}. If it was running, it has been interrupted: it "
            "counts for nobody, and is played again under a new id unless it was cancelled. "
            "A person's game is kept only for a while, and not over a restart of the server."
        ) from None


def _review(context: PageContext) -> pb.ReviewGameResponse:
    try:
        request = pb.ReviewGameRequest(id=context.id)
        return context.asker.call(context.asker.games.ReviewGame, request)
    except OverLimit:  # the page asks again
        return PENDING


def _fish_chart(shown: Sequence[Frame], width: int) -> Chart:
    seats = zip(*(frame["fish"] for frame in shown), strict=True)
    scale = Scale.over([0, *shown[-1]["fish"]], 20, 3)
    return Chart.of([list(enumerate(fish)) for fish in seats], (0, width), scale)


def _ply_rows(game: pb.Game) -> list[PlyRow]:
    replay = game.replay
    return [
        PlyRow(
            seat,
            action_name(action),
            ms,
            replay.credited_ms.get(ply, 0),
            game.notes.get(ply, ""),
            game.results[seat].explanation if game.results and action == FORFEIT else "",
        )
        for ply, (seat, action, ms) in enumerate(
            zip(replay.seats, replay.actions, replay.times_ms, strict=True)
        )
    ]
