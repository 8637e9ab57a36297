"""The bracket format: round-robin groups, whose best go on to a knockout of two-player matches."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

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
        # Group winners first, then runners-up, and so on; among those, by points per game.
        lines = [line for group in self._standings(played[0]) for line in group]
        lines.sort(key=lambda line: (line.place, -line.rate, line.entrant))
        seeds = [line.entrant for line in lines if line.entrant not in withdrawn]
        return self._knockout.opening(seeds[: self.playoff])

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
        return [standings(played.tallies, group, self.players) for group in self._members()]
