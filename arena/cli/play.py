"""`arena play` and `arena compare`."""

from typing import Annotated

import typer

from arena.cli.bot.run import BOT_HELP
from arena.cli.local_games import LocalGameOptions, distinct_names
from arena.cli.options import Json, UsageError, expand
from arena.cli.output import print_json, print_table, progress_bar, say
from arena.common.records import record_of
from arena.common.text import duration
from arena.competition.sprt import Comparison, Conclusion
from arena.rules import record
from arena.rules.drawing import draw
from arena.v1.games_pb2 import Game
from arena.workshop.scores import BotScore

app = typer.Typer()

_INTERRUPTED = 130


@app.command()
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
        raise typer.Exit(_INTERRUPTED)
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
    raise typer.Exit(0 if finished else _INTERRUPTED)


@app.command()
@expand
def compare(
    new: Annotated[str, typer.Argument(metavar="NEW", help=BOT_HELP)],
    old: Annotated[str, typer.Argument(metavar="OLD", help="The bot to hold it against.")],
    options: LocalGameOptions,
    margin: Annotated[
        int, typer.Option(min=1, max=400, help="The least difference that matters.", metavar="ELO")
    ] = 30,
    risk: Annotated[
        int, typer.Option(min=1, max=25, help="The chance of a wrong verdict.", metavar="PERCENT")
    ] = 5,
    max_games: Annotated[
        int, typer.Option(min=2, max=10**9, help="Give up after this many games.", metavar="N")
    ] = 4000,
    json: Json = False,
) -> None:
    """Play two bots until it is clear which is stronger. It needs no server."""
    names, comparison = distinct_names([new, old]), Comparison(margin, risk / 100)
    scores, series = [BotScore(name) for name in names], options.series([new, old], max_games // 2)

    def count(pair: list[Game]) -> bool:
        half_points, _ = (score.add(pair) for score in scores)
        comparison.add(half_points)
        elo, error = comparison.estimate()
        show(scores[0].games, None, f"{names[0]}: {elo:+.0f} ± {error:.0f} Elo so far")
        return comparison.conclusion is not Conclusion.UNDECIDED

    with progress_bar() as show:
        finished = options.play(series, count)
    if not (played := scores[0].games):
        raise typer.Exit(_INTERRUPTED)
    elo, error = comparison.estimate()
    sentence = _sentence(comparison.conclusion, names, elo, error, margin, played)
    if json:
        print_json(
            {
                "stronger": {Conclusion.STRONGER: new, Conclusion.WEAKER: old}.get(
                    comparison.conclusion
                ),
                "verdict": comparison.conclusion,
                "elo": round(elo, 1) + 0,
                "error": round(error, 1),
                "games": played,
                "pairs": comparison.counts,
                "forfeits": [score.forfeits for score in scores],
                "seed": series.seed,
                "sentence": sentence,
            }
        )
    else:
        for score in scores:
            if score.forfeits:
                say(f"{score.bot} forfeited {score.forfeits:,} of the games.")
        say(sentence)
    raise typer.Exit(0 if finished else _INTERRUPTED)


def _sentence(
    conclusion: Conclusion, names: list[str], elo: float, error: float, margin: int, games: int
) -> str:
    new, old = names
    after, lead = f"after {games:,} games", f"{round(elo):+} ± {error:.0f} Elo"
    if conclusion is Conclusion.LEVEL:
        return f"Neither {new} nor {old} was found to lead by {margin} Elo: {lead} {after}."
    if conclusion is Conclusion.UNDECIDED:
        return f"It is not clear {after} whether {new} or {old} is stronger: {lead} for the first."
    winner, loser = (new, old) if conclusion is Conclusion.STRONGER else (old, new)
    return f"{winner} is stronger than {loser} by {abs(elo):.0f} ± {error:.0f} Elo, {after}."


def _draw(played: record.Record) -> None:
    _, *positions = record.positions(played)
    for number, (ply, position) in enumerate(zip(played.plies, positions, strict=True), 1):
        what = f"forfeits ({ply.forfeit})" if ply.action is None else f"plays {ply.action}"
        say(f"Ply {number}: {played.bots[ply.seat]} {what}")
        print(draw(position), end="\n\n")
