"""`arena play`, which plays a series of games between local bots."""

from typing import Annotated

import typer

from arena.cli.local_bots import BOT_HELP
from arena.cli.local_games import INTERRUPTED, LocalGameOptions, distinct_names
from arena.cli.options import Json, UsageError, expand
from arena.cli.output import print_json, print_table, progress_bar, say
from arena.common.records import record_of
from arena.common.text import duration
from arena.rules import record
from arena.rules.drawing import draw
from arena.v1.games_pb2 import Game
from arena.workshop.scores import BotScore


@expand
def play(
    bots: Annotated[list[str], typer.Argument(metavar="BOT BOT [BOT BOT]", help=BOT_HELP)],
    options: LocalGameOptions,
    boards: Annotated[
        int,
        typer.Option(
            min=1, max=10**9, help="Boards to play, each in every seat order.", metavar="N"
        ),
    ] = 10,
    drawn: Annotated[bool, typer.Option("--draw", help="Draw the first game, ply by ply.")] = False,
    json: Json = False,
) -> None:
    """Play bots against each other on this machine. It needs no server."""
    if not 2 <= len(bots) <= 4:
        raise UsageError(f"A game takes 2 to 4 bots, not {len(bots)}. Try house-greedy as one.")
    if drawn and json:
        raise UsageError("--draw does not go with --json.")
    scores, first = [BotScore(name) for name in distinct_names(bots)], list[Game]()
    series = options.series(bots, boards)

    def count(board: list[Game]) -> None:
        first[:] = first or board[:1]
        for score in scores:
            score.add(board)
        percentages = " : ".join(f"{score.score:.0%}" for score in scores)
        show(scores[0].games, boards * len(board), percentages)

    with progress_bar() as show:
        show(0, boards * series.games_a_board, "")
        finished = options.play(series, count)
    if not first:
        raise typer.Exit(INTERRUPTED)
    rows, played = [score.as_json() for score in scores], scores[0].games
    if json:
        print_json({"games": played, "seed": series.seed, "bots": rows})
    else:
        if drawn:
            _draw(record_of(first[0]))
        say(f"{played:,} games at {duration(options.move_time)} a move, seed {series.seed}")
        for row in rows:
            row["score"] = f"{row['score']:.1%}"
            row["95% interval"] = f"{row['low']:.1%} to {row['high']:.1%}"
        print_table(rows, ["bot", "score", "95% interval", "fish", "forfeits", "slowest_ms"])
    raise typer.Exit(0 if finished else INTERRUPTED)


def _draw(played: record.Record) -> None:
    _, *positions = record.positions(played)
    for number, (ply, position) in enumerate(zip(played.plies, positions, strict=True), 1):
        what = f"forfeits ({ply.forfeit})" if ply.action is None else f"plays {ply.action}"
        say(f"Ply {number}: {played.bots[ply.seat]} {what}")
        print(draw(position), end="\n\n")
