"""Forecasts of how many games a tournament will have, and of the longest that they can take."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from arena.competition.formats import Format, StageResults
from arena.competition.stage import Stage

_MOST_PLIES = 60  # each ply puts a penguin on a floe that none has stood on
_BETWEEN_GAMES_MS = 100
_BETWEEN_STAGES_MS = 5000


def stages_ahead(
    format: Format, played: Sequence[StageResults], withdrawn: Collection[int] = ()
) -> Iterator[Stage]:
    """Outline the stages that would follow `played` if every remaining game were drawn."""
    imagined = [StageResults(each.stage, each.stage.games, each.tallies) for each in played]
    while stage := format.outline(imagined, withdrawn):
        yield stage
        imagined.append(StageResults(stage, stage.games))


def planned_games(
    format: Format, played: Sequence[StageResults], withdrawn: Collection[int] = ()
) -> int:
    """Return the tournament's total number of games. Tie-breaks count only once they are needed."""
    ahead = (stage for stage in stages_ahead(format, played, withdrawn) if not stage.extra)
    return sum(each.stage.games for each in played) + sum(stage.games for stage in ahead)


@dataclass(frozen=True, slots=True)
class WorstCase:
    """A tournament's length at worst, in units that do not depend on its time control.

    `games` is how many games are played one after another, `banks` how many time banks can be spent
    in those games, and `stages` how many stages there are.
    """

    games: float
    banks: float
    stages: int

    def longest_ms(self, turn_ms: int, bank_ms: int) -> int:
        """Return the most milliseconds that the tournament can take with this time control."""
        a_game = _MOST_PLIES * turn_ms + _BETWEEN_GAMES_MS
        return round(self.games * a_game + self.banks * bank_ms + self.stages * _BETWEEN_STAGES_MS)

    def turn_ms_within(self, limit_ms: int, bank_ms: int) -> int:
        """Return the longest time for a turn with which the tournament ends within `limit_ms`."""
        return int((limit_ms - 1 - self.longest_ms(0, bank_ms)) / (self.games * _MOST_PLIES))


def length(format: Format, opening: Stage, capacities: Sequence[int], at_once: int) -> WorstCase:
    """Work out the length at worst of a tournament that starts with the stage `opening`.

    `capacities` says how many games each entrant can play at once, and `at_once` limits all their
    games together.
    """
    stages = [opening, *stages_ahead(format, [StageResults(opening)])]
    unknown = [min(capacities)] * len(capacities)  # anyone may reach a later stage
    rounds = [_rounds(s, capacities if s is opening else unknown, at_once) for s in stages]
    banks = sum(n * stage.players for n, stage in zip(rounds, stages, strict=True))
    return WorstCase(sum(rounds), banks, len(stages))


def _rounds(stage: Stage, capacities: Sequence[int], at_once: int) -> float:
    """Return the most that a stage can last, as a number of games played one after another.

    Until the last game starts, either one of its bots is busy or `at_once` games are running.
    """

    def busy(entrant: int, games: int) -> float:
        full, on_its_board = (games - 1) / capacities[entrant], games / stage.boards - 1
        if capacities[entrant] == 1:
            return full
        return on_its_board + (full if capacities[entrant] < stage.boards else 0)

    tables = Counter(stage.seated)
    busiest = sorted(busy(entrant, n * stage.games_a_table) for entrant, n in tables.items())
    waiting = min(stage.games - 1, sum(busiest[-stage.players :]))
    return 1 + waiting + (stage.games - 1 - waiting) / at_once
