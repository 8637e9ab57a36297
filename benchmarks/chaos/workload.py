"""The tournaments of the chaos run, which keep every kind of bot playing."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from arena.v1.tournaments_pb2 import Bracket, Gauntlet, Tournament
from benchmarks.chaos.bots import BUGGY, HOUSE, MOVE_MS, OUTSIDE, PYTHON, QUICK, SLOW, STDIO
from tests.rig.arena import Arena

_MIXED = [PYTHON, STDIO, HOUSE, QUICK[0]]
_BRACKET = Bracket(groups=2, playoff=4)

# Each series takes its tournaments in turn, and gives them its name as their title.
_SERIES: Mapping[str, list[Mapping[str, Any]]] = {
    "outside": [
        {"bots": [*OUTSIDE, HOUSE], "boards": 2, "bracket": _BRACKET, "games_at_once": 3},
        *(
            {"bots": OUTSIDE, "players": n, "gauntlet": Gauntlet(bot=SLOW), "games_at_once": 3}
            | {"boards": 2}
            for n in (2, 3, 4)
        ),
    ],
    "hosted": [
        {"bots": _MIXED, "boards": 2},
        {"bots": _MIXED, "players": 3},
        {"bots": _MIXED, "players": 4, "boards": 4},
        {"bots": _MIXED, "bracket": _BRACKET},
    ],
    "buggy": [
        {"bots": BUGGY, "gauntlet": Gauntlet(bot=PYTHON)},
        *({"bots": [bot, STDIO, QUICK[1]], "players": 3} for bot in BUGGY),
        *({"bots": [bot, PYTHON, HOUSE, QUICK[2]], "players": 4} for bot in BUGGY),
    ],
    "bulk": [
        {"bots": QUICK, "players": players, "boards": boards}
        for players, boards in ((2, 32), (3, 16), (4, 96))
    ],
}
_FEWEST_LEFT = {"outside": 20, "hosted": 12, "buggy": 1}
_MOST_BULK_LEFT = 200


class Workload:
    """Creates tournaments as they are needed, and counts their games.

    Three series of small tournaments never run dry. Quick bots add the bulk of the games, and only
    as many as are wanted, so that the size of a run does not depend on how long its faults take.
    """

    def __init__(self, arena: Arena, seed: int) -> None:
        self.unfinished: list[Tournament] = []
        """The tournaments that were running or paused at the last `refresh`."""
        self.sizes: dict[str, int] = {}
        """The number of games in each tournament that is known to exist, by its id."""
        self._arena, self._seed = arena, seed
        self._created: Counter[str] = Counter()

    @property
    def games_done(self) -> int:
        """The number of games that had been counted at the last `refresh`."""
        return sum(self.sizes.values()) - self._games_left().total()

    def refresh(self) -> None:
        """Read the unfinished tournaments again, and the final size of those that have ended."""
        unfinished = self._arena.tournaments(unfinished=True)
        ended = {each.id for each in self.unfinished} - {each.id for each in unfinished}
        for tournament in [*unfinished, *map(self._arena.tournament, ended)]:
            self.sizes[tournament.id] = tournament.games_total
        self.unfinished = unfinished

    def keep_busy(self) -> None:
        """Add a tournament to each series of small ones that is running out of games."""
        left = self._games_left()
        for series, fewest in _FEWEST_LEFT.items():
            if left[series] < fewest:
                self._add(series)

    def grow_to(self, games: int) -> None:
        """Add a tournament of quick bots, if all tournaments together have fewer games."""
        if sum(self.sizes.values()) < games and self._games_left()["bulk"] < _MOST_BULK_LEFT:
            self._add("bulk")

    def _games_left(self) -> Counter[str]:
        left: Counter[str] = Counter()
        for tournament in self.unfinished:
            left[tournament.title] += tournament.games_total - tournament.games_done
        return left

    def _add(self, series: str) -> None:
        """Create a series' next tournament. A retry repeats the request_id, so it is safe."""
        number, specs = self._created[series], _SERIES[series]
        seed = 1_000_000 * self._seed + len(_SERIES) * number + list(_SERIES).index(series)
        spec = {"title": series, "seed": seed, **specs[number % len(specs)]}
        id = self._arena.create(move_ms=MOVE_MS, request_id=f"{series} {number}", **spec)
        self._created[series] += 1
        self.unfinished = [*self.unfinished, tournament := self._arena.tournament(id)]
        self.sizes[id] = tournament.games_total
