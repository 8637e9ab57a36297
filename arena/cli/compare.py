"""`arena compare`, which plays two local bots until a sequential test decides between them."""

from typing import Annotated

import typer

from arena.cli.local_bots import BOT_HELP
from arena.cli.local_games import INTERRUPTED, LocalGameOptions, distinct_names
from arena.cli.options import Json, expand
from arena.cli.output import print_json, progress_bar, say
from arena.competition.sprt import Comparison, Conclusion
from arena.v1.games_pb2 import Game
from arena.workshop.scores import BotScore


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
        raise typer.Exit(INTERRUPTED)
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
    raise typer.Exit(0 if finished else INTERRUPTED)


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
