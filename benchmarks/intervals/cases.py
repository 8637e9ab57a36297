"""The cells of the benchmark: each field of bots, at each table size, in each kind of play."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.intervals.bots import DETERMINISTIC, RANDOM
from benchmarks.intervals.played import PlayedGames
from benchmarks.intervals.trials import Coverage, Trials

BOARDS = 1, 2, 5, 20
PLAYED_BOARDS = {2: 400, 3: 80, 4: 100}  # by table size; each stock has some 25,000 games
REPEATS = 4
ROUND_ROBINS, LADDERS = 500, 250


def intervals(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield for each cell the share of the intervals that held the true rating."""
    for kind, bots, plays in ("deterministic", DETERMINISTIC, 1), ("random", RANDOM, REPEATS):
        for players, boards in PLAYED_BOARDS.items():
            yield from cells(kind, PlayedGames(bots, players, boards // plays, plays))


def cells(kind: str, played: PlayedGames) -> Iterator[Figure]:
    """Yield the figures of one stock of games."""
    trials, field = Trials(played), f"{played.players} {kind}"
    for boards in BOARDS:
        yield _figure(f"{field}, round robin", boards, trials.round_robins(ROUND_ROBINS, boards))
    yield _figure(f"{field}, repeated", 5, trials.round_robins(ROUND_ROBINS, 5, REPEATS))
    for boards, coverage in trials.ladders(LADDERS, BOARDS).items():
        yield _figure(f"{field}, ladder", boards, coverage)


def _figure(name: str, boards: int, coverage: Coverage) -> Figure:
    most = 0.97 if boards >= 5 else 1
    measured = f"{coverage.held:.1%} within ±{coverage.error:.0f}"
    return Figure(f"{name}, {boards}", measured, f"93 to {most:.0%}", 0.93 <= coverage.held <= most)
