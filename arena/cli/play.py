"""`arena play` and `arena compare`."""

from typing import Annotated

import typer

from arena.cli.bot.run import KINDS_OF_BOT
from arena.cli.local_games import LocalGames, distinct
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
    bots: Annotated[list[str], typer.Argument(metavar="BOT BOT [BOT BOT]", help=KINDS_OF_BOT)],
    games: LocalGames,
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
    tallies, first = [BotScore(name) for name in distinct(bots)], list[Game]()
    match = games.match(bots, boards)

    def count(board: list[Game]) -> None:
        first[:] = first or board[:1]
        for tally in tallies:
            tally.add(board)
        scores = " : ".join(f"{tally.score:.0%}" for tally in tallies)
        show(tallies[0].games, boards * len(board), scores)

    with progress_bar() as show:
        show(0, boards * match.games_a_board, "")
        finished = games.play(match, count)
    if not first:
        raise typer.Exit(_INTERRUPTED)
    rows, played = [tally.as_json() for tally in tallies], tallies[0].games
    if json:
        print_json({"games": played, "seed": match.seed, "bots": rows})
    else:
        if drawn:
            _draw(record_of(first[0]))
        say(f"{played:,} games at {duration(games.move_time)} a move, seed {match.seed}")
        for row in rows:
            row["score"] = f"{row['score']:.1%}"
            row["95% interval"] = f"{row['low']:.1%} to {row['high']:.1%}"
        print_table(rows, ["bot", "score", "95% interval", "fish", "forfeits", "slowest_ms"])
    raise typer.Exit(0 if finished else _INTERRUPTED)


@app.command()
@expand
def compare(
    new: Annotated[str, typer.Argument(metavar="NEW", help=KINDS_OF_BOT)],
    old: Annotated[str, typer.Argument(metavar="OLD", help="The bot to hold it against.")],
    games: LocalGames,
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
    names, comparison = distinct([new, old]), Comparison(margin, risk / 100)
    tallies, match = [BotScore(name) for name in names], games.match([new, old], max_games // 2)

    def count(pair: list[Game]) -> bool:
        half_points, _ = (tally.add(pair) for tally in tallies)
        comparison.add(half_points)
        elo, error = comparison.estimate()
        show(tallies[0].games, None, f"{names[0]}: {elo:+.0f} ± {error:.0f} Elo so far")
        return comparison.conclusion is not Conclusion.UNDECIDED

    with progress_bar() as show:
        finished = games.play(match, count)
    if not (played := tallies[0].games):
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
                "forfeits": [tally.forfeits for tally in tallies],
                "seed": match.seed,
                "sentence": sentence,
            }
        )
    else:
        for tally in tallies:
            if tally.forfeits:
                say(f"{tally.bot} forfeited {tally.forfeits:,} of the games.")
        say(sentence)
    raise typer.Exit(0 if finished else _INTERRUPTED)


def _sentence(
    verdict: Conclusion, names: list[str], elo: float, error: float, margin: int, games: int
) -> str:
    new, old = names
    after, lead = f"after {games:,} games", f"{round(elo):+} ± {error:.0f} Elo"
    if verdict is Conclusion.LEVEL:
        return f"Neither {new} nor {old} was found to lead by {margin} Elo: {lead} {after}."
    if verdict is Conclusion.UNDECIDED:
        return f"It is not clear {after} whether {new} or {old} is stronger: {lead} for the first."
    winner, loser = (new, old) if verdict is Conclusion.STRONGER else (old, new)
    return f"{winner} is stronger than {loser} by {abs(elo):.0f} ± {error:.0f} Elo, {after}."


def _draw(played: record.Record) -> None:
    _, *positions = record.positions(played)
    for number, (ply, position) in enumerate(zip(played.plies, positions, strict=True), 1):
        what = f"forfeits ({ply.forfeit})" if ply.action is None else f"plays {ply.action}"
        say(f"Ply {number}: {played.bots[ply.seat]} {what}")
        print(draw(position), end="\n\n")
