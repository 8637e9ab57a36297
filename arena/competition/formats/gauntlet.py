"""The gauntlet format, in which one bot plays against all the others."""

from arena.competition.formats.round_robin import RoundRobin
from arena.competition.stage import Stage


class Gauntlet(RoundRobin):
    """A tournament of one stage with entrant 0 at every table, ranked like a round robin."""

    def fewest_tables(self) -> int:
        """Return the number of tables, of which there is at most one for each entrant."""
        return len(self.opening().seated) // self.players

    def opening(self) -> Stage:
        """Return the only stage. The other entrants rotate, so that all play equally often."""
        field, seats = self.entrants - 1, self.players - 1
        tables = (
            (0, *(1 + (first + seat) % field for seat in range(seats)))
            for first in range(field if field > seats else 1)
        )
        return Stage.of(self.players, self.boards, tables)
