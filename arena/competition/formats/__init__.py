"""The interface of tournament formats, and the types that they share.

A format is pure logic that leads from entrants and results to the next stage. Each has a file in
this package.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from arena.competition.stage import Stage
from arena.competition.standings import Standing, Tallies, Tally


@dataclass(slots=True)
class StageResults:
    """A stage with its results so far: how many games are done, and each entrant's tally."""

    stage: Stage
    done: int = 0
    tallies: Tallies = field(default_factory=lambda: defaultdict(Tally))

    @property
    def is_complete(self) -> bool:
        """Return whether every game of the stage has a result."""
        return self.done == self.stage.games


@dataclass(slots=True)
class KnockoutMatch:
    """A knockout match of two entrants, the better seed first, or of one that has a bye.

    `by_seed` is true if the match stayed level, so that the better seed won.
    """

    round: int
    entrants: list[int]
    points: list[float]
    winner: int | None = None
    by_seed: bool = False


@dataclass(frozen=True, slots=True)
class Outcome:
    """Where a tournament stands: the overall standings, and any groups, matches and rounds."""

    standings: Sequence[Standing]
    groups: Sequence[Sequence[Standing]] = ()
    matches: Sequence[KnockoutMatch] = ()
    rounds: Sequence[StageResults] = ()
    """The rounds of a Swiss tournament, which are its first stages."""


class Format(Protocol):
    """The rules for who plays whom in a tournament. Entrants are numbered from 0, by seeding."""

    def fewest_tables(self) -> int:
        """Return at once a number of tables that the first stage has at least."""

    def opening(self) -> Stage:
        """Return the first stage, which depends on no results."""

    def next_stage(
        self, played: Sequence[StageResults], withdrawn: Collection[int]
    ) -> Stage | None:
        """Return the stage after these complete ones, or None if the tournament is over."""

    def outline(self, played: Sequence[StageResults], withdrawn: Collection[int]) -> Stage | None:
        """Return at once a stage of the size of the next one. Forecasts need no more than that."""
        return self.next_stage(played, withdrawn)

    def outcome(self, played: Sequence[StageResults]) -> Outcome:
        """Return where every entrant stands. The last stage may still be incomplete."""
