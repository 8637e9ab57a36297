"""Times the rating fit for a thousand versions that have all met."""

import time
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from random import Random
from statistics import median

from arena.results.rating_pool import RatingPool
from arena.store.update import Update
from arena.v1.game_pb2 import ENDING_FINISHED, SeatResult
from arena.v1.games_pb2 import Game
from benchmarks.figure import Figure

VERSIONS = 1000


def refit(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield the processor time that it takes to fit and publish all the ratings once."""
    chance, pool = Random(1), RatingPool(2)
    strengths = {f"bot{n}": 10 ** chance.gauss(0, 0.5) for n in range(VERSIONS)}
    results = [SeatResult(rank=rank, ending=ENDING_FINISHED) for rank in (1, 2)]
    games: list[tuple[int, int, Game]] = []
    for pair in combinations(strengths, 2):
        first = chance.random() * sum(map(strengths.__getitem__, pair)) < strengths[pair[0]]
        game = Game(bots=pair if first else pair[::-1], versions=["", ""], results=results)
        games.append((len(games) + 1, 0, game))
    pool.add(games[:-rounds])
    pool.publish(Update())
    times = []
    for last in games[-rounds:]:
        started = time.process_time()
        pool.add([last])
        pool.publish(Update())
        times.append(time.process_time() - started)
    seconds = median(times)
    yield Figure("Fit of 1,000 versions", f"{seconds:.2f} s of one core", "2 s", seconds < 2)
