"""The round-robin format, in which every pair of entrants meets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from arena.competition.formats import Format, Outcome, StageResults
from arena.competition.pairing import fewest_tables, round_robin
from arena.competition.stage import Stage
from arena.competition.standings import standings


@dataclass(frozen=True)
class RoundRobin(Format):
    """A tournament of one stage, in which each table of `players` plays `boards` boards."""

    entrants: int
    players: int
    boards: int

    def fewest_tables(self) -> int:
        """Return how many tables it takes at least for every pair to meet."""
        return fewest_tables(self.entrants, self.players)

    def opening(self) -> Stage:
        """Return the only stage, which holds all of the tournament's games."""
        return Stage.of(self.players, self.boards, round_robin(self.entrants, self.players))

    def next_stage(
        self, played: Sequence[StageResults], withdrawn: Collection[int]
    ) -> Stage | None:
        """Return None, because the tournament ends with its opening stage."""
        return None

    def outcome(self, played: Sequence[StageResults]) -> Outcome:
        """Return the standings of all entrants, from the results so far."""
        return Outcome(standings(played[0].tallies, range(self.entrants), self.players))
