"""Times the pairing of every round of a Swiss tournament of 500 entrants, at each table size."""

import time
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from random import Random

from arena.competition.formats import StageResults
from arena.competition.formats.swiss import Swiss
from arena.competition.pairing import SEAT_ORDERS
from arena.competition.stage import Stage
from arena.competition.standings import count
from arena.tournament.formats import MOST_ROUNDS
from benchmarks.figure import Figure

ENTRANTS = 500
_USUAL_ROUNDS = 10


def pairing(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield for each table size the processor time of the slowest round, and the repeats."""
    for players in SEAT_ORDERS:
        format, chance = Swiss(ENTRANTS, players, 1, MOST_ROUNDS, 0, 0), Random(1)
        played, times, pairs = [], [], list[frozenset[int]]()
        started = time.process_time()
        stage: Stage | None = format.opening()
        while stage:
            times.append(time.process_time() - started)
            pairs += (frozenset(p) for table in stage.tables() for p in combinations(table, 2))
            played.append(StageResults(stage, stage.games))
            for seats in map(stage.seats, range(stage.games)):
                count(played[-1].tallies, seats, [round(chance.gauss(e, 150)) for e in seats])
            started = time.process_time()
            stage = format.next_stage(played, ())
        repeats = len(pairs) - len(set(pairs))
        yield Figure(
            f"Swiss pairing, tables of {players}",
            f"at most {max(times[:_USUAL_ROUNDS]):.2f} s a round in {_USUAL_ROUNDS} rounds, "
            f"{max(times):.2f} s in {len(times)}; {repeats} repeats",
            "2 s",
            max(times) < 2,
        )
