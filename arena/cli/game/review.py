"""`arena game review`, which prints where a past game was decided and where fish were given up."""

import time
from typing import Annotated, Any

import typer

from arena.cli.game.past_game import GameArgument, GameInFile, fetch
from arena.cli.options import Json, expand
from arena.cli.output import print_json, print_table, progress_bar, say, warn
from arena.client.connection import Connection
from arena.client.reviews import ask_for_review, review_json
from arena.common.review_work import WORK, WORK_VARIABLE, review_work
from arena.review import game as reviews
from arena.review.messages import review_of
from arena.review.own_ice import BUDGET, Mistake, OwnIceReview, Unsolved, review_own_ice
from arena.rules.core import COMPILED
from arena.rules.record import Record
from arena.v1.games_pb2 import REVIEW_STATE_PENDING

_POLL = 0.5  # seconds


@expand
def review(
    source: GameArgument,
    connection: Connection,
    pick: GameInFile = None,
    budget: Annotated[
        int, typer.Option(min=1, help="Positions that the solver may try for a move.", metavar="N")
    ] = BUDGET,
    json: Json = False,
) -> None:
    """Find the moves that decided a game, and those that gave up fish on a player's own ice."""
    played, time_control = fetch(source, pick, connection)
    own: OwnIceReview
    whole: reviews.Review | None
    if time_control is None:  # only a file's games have none
        own = whole = _work_out(played, budget)
        why_missing = ""
    else:
        whole, why_missing = _get_from_arena(played, connection)
        own = review_own_ice(played, budget)
    shown = review_json(played, own, whole, why_missing)
    if json:
        print_json(shown)
        return
    if whole:
        _print_key_moves(played, whole)
    else:
        say(f"{why_missing} Only the fish given up on own ice are shown.")
    say()
    _print_own_ice(played, own, shown)


def _work_out(played: Record, budget: int) -> reviews.Review:
    if review_work() == WORK and not COMPILED:
        warn(
            "Without the compiled core, a review takes minutes. "
            f"For a rough one in seconds, set {WORK_VARIABLE}=500."
        )
    with progress_bar() as show:
        return reviews.review(played, budget, lambda done: show(done, len(played.plies), "plies"))


def _get_from_arena(played: Record, connection: Connection) -> tuple[reviews.Review | None, str]:
    """Wait for the arena's review. If it gives none, return a sentence that says why."""
    with connection.reader() as client, progress_bar() as show:
        while (answer := ask_for_review(client, played.id)).state == REVIEW_STATE_PENDING:
            show(None, None, answer.reason)
            time.sleep(_POLL)
    return review_of(answer.review, played) if answer.HasField("review") else None, answer.reason


def _print_key_moves(played: Record, whole: reviews.Review) -> None:
    if not whole.key_moves:
        say("No single move cost a player much of its chances.")
        return
    say("The moves that decided the game, worst first:")
    for move in whole.key_moves:
        twice = played.bots.count(bot := played.bots[move.seat]) > 1
        say(f"  {bot}{f' in seat {move.seat}' if twice else ''}: {move.sentence}")


def _print_own_ice(played: Record, found: OwnIceReview, shown: dict[str, Any]) -> None:
    remarks: list[Mistake | Unsolved] = [*found.mistakes, *found.unsolved]
    for seat in shown["seats"]:
        say(f"{seat['bot']}: {seat['fish']} fish, rank {seat['rank']}, gave up {seat['gave_up']}")
        for remark in sorted(remarks, key=lambda remark: remark.ply):
            if remark.seat == seat["seat"]:
                say(f"  {remark.sentence}")
    say()
    rows = [
        {
            **region,
            "alone_after_ply": region["ply"],
            "bot": played.bots[region["seat"]],
            "at": region["cells"][0],
            "floes": len(region["cells"]),
            "possible": "too large" if region["possible"] is None else region["possible"],
        }
        for region in shown["regions"]
    ]
    columns = "alone_after_ply", "bot", "at", "floes", "fish", "possible", "taken"
    print_table(rows, columns, "No ice was ever one player's alone.")
