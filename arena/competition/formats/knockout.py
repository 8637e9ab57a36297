"""The knockout of two-player matches with which a bracket or a Swiss tournament can end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from arena.competition.formats import KnockoutMatch, StageResults
from arena.competition.stage import Stage
from arena.competition.standings import Standing, places


@dataclass(frozen=True)
class Knockout:
    """A knockout whose matches play `boards` boards. Each of its stages holds its `seeds`.

    A level match gets up to `extra_boards` more boards, one at a time. If it is still level after
    those, the better seed wins.
    """

    boards: int
    extra_boards: int

    def opening(self, seeds: Sequence[int]) -> Stage | None:
        """Return the first round of these entrants, given best first, or None if too few."""
        return self._replay(seeds, ())[1]

    def next_stage(self, played: Sequence[StageResults]) -> Stage | None:
        """Return the round or tie-break after these stages, or None once there is a winner."""
        return self._replay(played[0].stage.seeds, played)[1]

    def matches(self, played: Sequence[StageResults]) -> list[KnockoutMatch]:
        """Return the matches of these stages of the knockout, round by round."""
        return self._replay(played[0].stage.seeds, played)[0] if played else []

    def _replay(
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


def by_round_reached(lines: Sequence[Standing], matches: Sequence[KnockoutMatch]) -> list[Standing]:
    """Return the standings by how far each entrant got in the knockout, or else by its place."""
    by_entrant = {line.entrant: line for line in lines}
    merits = {line.entrant: (0, -line.place) for line in lines}
    for match in matches:
        for entrant in match.entrants:
            merits[entrant] = match.round + (entrant == match.winner), 0
    return [replace(by_entrant[e], place=place) for e, place in places(merits).items()]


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
