"""Measures moves a second with bots that reply at once, against the bare gRPC echo."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks import echo
from benchmarks.figure import Figure
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.crowd import crowd

SECONDS = 4


@dataclass(frozen=True)
class Load:
    """One case of the benchmark. `target` is the lowest good ratio of moves to echo round trips."""

    name: str
    bots: int
    capacity: int
    echo_streams: int
    target: float


LOADS = {
    "two": Load("2 bots, 256 games at once", 2, 256, 64, 3),
    "sixteen": Load("16 bots, 256 games at once", 16, 32, 64, 2),
    "many": Load("64 bots, one game each", 64, 1, 64, 0.5),
    "single": Load("One game at a time", 2, 1, 1, 0.6),
}


def measure(load: Load, folder: Path, rounds: int) -> Iterator[Figure]:
    """Run the echo and the arena in turn, and yield the median ratio of their speeds."""
    runs = [
        (echo.round_trips(load.echo_streams, SECONDS), moves(load, folder / str(n), SECONDS))
        for n in range(rounds)
    ]
    ratios = sorted(ours / bare for bare, ours in runs)
    bare, ours = map(median, zip(*runs, strict=True))
    yield Figure(
        load.name,
        f"{ours:,.0f} moves/s, {median(ratios):.2f} x the echo's {bare:,.0f} "
        f"({ratios[0]:.2f} to {ratios[-1]:.2f})",
        f"{load.target} x",
        median(ratios) >= load.target,
    )


def moves(load: Load, folder: Path, seconds: float) -> float:
    """Return the moves a second that a new arena plays under this load."""
    with Arena(folder, "--no-house-bots") as arena:
        tokens = {f"bot{n}": arena.register(f"bot{n}") for n in range(load.bots)}
        with crowd(arena.address, tokens, load.capacity):
            wait_for(lambda: arena.metrics()["arena_bots_connected"] == load.bots)
            arena.create(list(tokens), move_ms=1000, boards=400_000 // load.bots**2)
            time.sleep(1.5)
            before, started = arena.metrics(), time.monotonic()
            time.sleep(seconds)
            after, elapsed = arena.metrics(), time.monotonic() - started
    if arena.forfeits(after) or not after["arena_games_pending"]:
        raise RuntimeError("The run had forfeits or ran out of games, so it measures nothing.")
    return (after["arena_moves_total"] - before["arena_moves_total"]) / elapsed
