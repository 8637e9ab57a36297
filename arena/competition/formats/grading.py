"""The grading format, in which every entrant plays the same few reference bots."""

from dataclasses import dataclass

from arena.competition.formats.round_robin import RoundRobin
from arena.competition.stage import Stage


@dataclass(frozen=True)
class Grading(RoundRobin):
    """A tournament of one stage, in which the first `references` entrants meet all the others."""

    references: int

    def fewest_tables(self) -> int:
        """Return the number of tables."""
        return self.references * (self.entrants - self.references)

    def opening(self) -> Stage:
        """Return the only stage."""
        graded = range(self.references, self.entrants)
        tables = ((bot, reference) for bot in graded for reference in range(self.references))
        return Stage.of(self.players, self.boards, tables)
