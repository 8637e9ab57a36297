"""Formats: pure functions from entrants and results to the next stage. Each is one file here."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from arena.competition.stage import Stage
from arena.competition.standings import Standing, Tallies, Tally


@dataclass(slots=True)
class Played:
    """A stage with its results so far."""

    stage: Stage
    done: int = 0
    tallies: Tallies = field(default_factory=lambda: defaultdict(Tally))

    @property
    def is_complete(self) -> bool:
        return self.done == self.stage.games


@dataclass(slots=True)
class KnockoutMatch:
    """Two entrants in a knockout, the better seed first, or one with a bye."""

    round: int
    entrants: list[int]
    points: list[float]
    winner: int | None = None
    by_seed: bool = False


@dataclass(frozen=True, slots=True)
class Outcome:
    standings: Sequence[Standing]
    groups: Sequence[Sequence[Standing]] = ()
    matches: Sequence[KnockoutMatch] = ()


class Format(Protocol):
    """Entrants are numbered from 0, in order of seeding."""

    def opening(self) -> Stage: ...

    def following(self, played: Sequence[Played], withdrawn: Collection[int]) -> Stage | None:
        """The stage after these complete ones, or None if the tournament is over."""

    def outcome(self, played: Sequence[Played]) -> Outcome:
        """Where everyone stands, also in the middle of a stage."""
