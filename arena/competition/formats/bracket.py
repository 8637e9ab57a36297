"""The bracket format: round-robin groups, whose best go on to a knockout of two-player matches."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count

from arena.competition.formats import KnockoutMatch, Outcome, StageResults
from arena.competition.pairing import fewest_tables, round_robin
from arena.competition.stage import Stage
from arena.competition.standings import Standing, places, standings


@dataclass(frozen=True)
class Bracket:
    """A tournament of `groups` round robins, and then a knockout of the best `playoff` entrants.

    A level match gets up to `extra_boards` more boards, one at a time. If it is still level after
    those, the better seed wins.
    """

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
            return self._knockout(played[1].stage.seeds, played[1:])[1]
        # Group winners first, then runners-up, and so on; among those, by points per game.
        lines = [line for group in self._standings(played[0]) for line in group]
        lines.sort(key=lambda line: (line.place, -line.rate, line.entrant))
        seeds = [line.entrant for line in lines if line.entrant not in withdrawn]
        return self._knockout(seeds[: self.playoff], ())[1]

    def outcome(self, played: Sequence[StageResults]) -> Outcome:
        """Rank the entrants by how far they got in the knockout, or else by their group place."""
        groups = self._standings(played[0])
        lines = {line.entrant: line for group in groups for line in group}
        merits = {entrant: (0, -line.place) for entrant, line in lines.items()}
        matches = self._knockout(played[1].stage.seeds, played[1:])[0] if played[1:] else []
        for match in matches:
            for entrant in match.entrants:
                merits[entrant] = match.round + (entrant == match.winner), 0
        overall = [replace(lines[e], place=place) for e, place in places(merits).items()]
        return Outcome(overall, groups, matches)

    def _members(self) -> list[list[int]]:
        """Return each group's entrants. The seeds are dealt in a snake: A B C C B A A B C."""
        groups: list[list[int]] = [[] for _ in range(self.groups)]
        for entrant in range(self.entrants):
            lap, step = divmod(entrant, self.groups)
            groups[-1 - step if lap % 2 else step].append(entrant)
        return groups

    def _standings(self, played: StageResults) -> list[list[Standing]]:
        return [standings(played.tallies, group, self.players) for group in self._members()]

    def _knockout(
        self, seeds: Sequence[int], played: Sequence[StageResults]
    ) -> tuple[list[KnockoutMatch], Stage | None]:
        """Return the matches so far, and the stage to play next if one is due."""
        stages, matches = iter(played), list[KnockoutMatch]()
        left = [seeds[seed] if seed < len(seeds) else None for seed in _draw(len(seeds))]
        for round_ in count(1):
            if len(left) < 2:
                break
            pairs = [[e for e in left[i : i + 2] if e is not None] for i in range(0, len(left), 2)]
            this_round = [
                KnockoutMatch(round_, sorted(pair, key=seeds.index), [0] * len(pair))
                for pair in pairs
            ]
            matches += this_round
            for bye in (match for match in this_round if len(match.entrants) == 1):
                bye.winner = bye.entrants[0]
            for extra in range(1 + self.extra_boards):
                if not (level := [match for match in this_round if match.winner is None]):
                    break
                if not (current := next(stages, None)):
                    seated = [entrant for match in level for entrant in match.entrants]
                    boards = 1 if extra else self.boards
                    return matches, Stage(2, boards, seated, bool(extra), seeds)
                for match in level:
                    _score(match, current, last=extra == self.extra_boards)
                if not current.is_complete:
                    return matches, None
            left = [match.winner for match in this_round]
        return matches, None


def _score(match: KnockoutMatch, played: StageResults, last: bool) -> None:
    """Add a stage's points to the match, and name its winner if that decides it."""
    for side, entrant in enumerate(match.entrants):
        match.points[side] += played.tallies[entrant].taken.total() / 2
    first, second = match.points
    if played.is_complete and (first != second or last):
        match.winner, match.by_seed = match.entrants[second > first], first == second


def _draw(entrants: int) -> list[int]:
    """Return the seeds in bracket order, so that the best meet last. Surplus seeds are byes."""
    order = [0]
    while len(order) < entrants:
        order = [s for seed in order for s in (seed, 2 * len(order) - 1 - seed)]
    return order
