"""Entrant 0 against the field."""

from arena.competition.formats.round_robin import RoundRobin
from arena.competition.stage import Stage


class Gauntlet(RoundRobin):
    def opening(self) -> Stage:
        """The other seats go round the field, so that all of it plays equally often."""
        field, seats = self.entrants - 1, self.players - 1
        tables = (
            (0, *(1 + (first + seat) % field for seat in range(seats)))
            for first in range(field if field > seats else 1)
        )
        return Stage.of(self.players, self.boards, tables)
