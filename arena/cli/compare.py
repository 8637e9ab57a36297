"""`arena compare`, which plays two local bots until a sequential test decides between them."""

from collections.abc import Sequence
from typing import Annotated

import typer

from arena.cli.local_bots import BOT_HELP
from arena.cli.local_games import INTERRUPTED, LocalGameOptions, distinct_names
from arena.cli.options import Json, expand
from arena.cli.output import print_json, say
from arena.competition.sprt import Comparison, Conclusion
from arena.workshop.series import Outcome


class _Pairs:
    """Passes pairs of games on to a comparison, and counts each bot's forfeits."""

    def __init__(self, new: str, comparison: Comparison) -> None:
        self.games, self.forfeits, self._new, self._comparison = 0, [0, 0], new, comparison

    def add(self, outcomes: Sequence[Outcome]) -> bool:
        seats = [seat for outcome in outcomes for seat in outcome]
        self.games += len(outcomes)
        for seat in seats:
            self.forfeits[seat.bot] += seat.forfeited
        self._comparison.add(sum(seat.half_points for seat in seats if seat.bot == 0))
        return self._comparison.conclusion is not Conclusion.UNDECIDED

    def progress(self) -> tuple[int, None, str]:
        elo, error = self._comparison.estimate()
        return self.games, None, f"{self._new}: {round(elo):+} ± {error:.0f} Elo so far"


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
    series, pairs = (
        options.series([new, old], [(0, 1)], max_games // 2),
        _Pairs(names[0], comparison),
    )
    finished = options.play(series, pairs)
    if not (played := pairs.games):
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
                "forfeits": pairs.forfeits,
                "seed": series.seed,
                "sentence": sentence,
            }
        )
    else:
        for name, forfeits in zip(names, pairs.forfeits, strict=True):
            if forfeits:
                say(f"{name} forfeited {forfeits:,} of the games.")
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
