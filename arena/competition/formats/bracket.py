"""The bracket format: round-robin groups, whose best go on to a knockout of two-player matches."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from arena.competition.formats import Format, Outcome, StageResults
from arena.competition.formats.knockout import Knockout, by_round_reached
from arena.competition.pairing import fewest_tables, round_robin
from arena.competition.stage import Stage
from arena.competition.standings import Standing, standings


@dataclass(frozen=True)
class Bracket(Format):
    """A tournament of `groups` round robins, and then a knockout of the best `playoff` entrants."""

    entrants: int
    players: int
    boards: int
    groups: int
    playoff: int
    extra_boards: int
    shares_places: bool = True
    """Whether each group gets its share of the playoff. In version 0.1, a tie could take more."""

    def fewest_tables(self) -> int:
        """Return how many tables the groups take at least."""
        return sum(fewest_tables(len(group), self.players) for group in self._members())

    def opening(self) -> Stage:
        """Return the group stage, in which all groups play their round robins side by side."""
        tables = (
            tuple(group[member] for member in table)
            for group in self._members()
            for table in round_robin(len(group), self.players)
        )
        return Stage.of(self.players, self.boards, tables)

    def next_stage(
        self, played: Sequence[StageResults], withdrawn: Collection[int]
    ) -> Stage | None:
        """Return the next knockout round or tie-break, or None once there is a winner.

        An entrant that has been withdrawn by the end of the group stage does not qualify.
        """
        if len(played) > 1:
            return self._knockout.next_stage(played[1:])
        # Each group's best first, then each one's second best, and so on; among those, by points
        # per game. The entrants below a withdrawn one move up, but lose a tie to one that has not.
        order = []
        for group in self._standings(played[0]):
            for turn, line in enumerate(line for line in group if line.entrant not in withdrawn):
                first = turn if self.shares_places else line.place
                order.append((first, -line.rate, line.place, line.entrant))
        return self._knockout.opening([entrant for *_, entrant in sorted(order)[: self.playoff]])

    def outcome(self, played: Sequence[StageResults]) -> Outcome:
        """Rank the entrants by how far they got in the knockout, or else by their group place."""
        groups = self._standings(played[0])
        matches = self._knockout.matches(played[1:])
        overall = by_round_reached([line for group in groups for line in group], matches)
        return Outcome(overall, groups, matches)

    @property
    def _knockout(self) -> Knockout:
        return Knockout(self.boards, self.extra_boards)

    def _members(self) -> list[list[int]]:
        """Return each group's entrants. The seeds are dealt in a snake: A B C C B A A B C."""
        groups: list[list[int]] = [[] for _ in range(self.groups)]
        for entrant in range(self.entrants):
            lap, step = divmod(entrant, self.groups)
            groups[-1 - step if lap % 2 else step].append(entrant)
        return groups

    def _standings(self, played: StageResults) -> list[list[Standing]]:
        """Return each group's standings. Before a playoff, the seeding decides any tie left."""
        groups = [standings(played.tallies, group, self.players) for group in self._members()]
        if not (self.shares_places and self.playoff and played.is_complete):
            return groups
        return [[replace(line, place=n) for n, line in enumerate(group, 1)] for group in groups]
