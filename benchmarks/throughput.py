"""Measures the server's moves a second with bots that reply at once."""

import time
from functools import partial
from pathlib import Path

import psutil

from benchmarks.comparing import Case, Run
from benchmarks.cpu import cpu_seconds
from benchmarks.revision import Revision
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.crowd import crowd

_WARM_UP = 1
_SECONDS = 3


def moves(bots: int, capacity: int, revision: Revision, folder: Path) -> Run:
    """Return the moves a second of a new arena, and each process's processor time for a move.

    The server and the SDK that the bots use are both the revision's.
    """
    with Arena(folder, "--no-house-bots", python=revision.python) as arena:
        tokens = {f"bot{n}": arena.register(f"bot{n}") for n in range(bots)}
        with crowd(arena.address, tokens, capacity, python=revision.python) as pid:
            wait_for(lambda: arena.metrics()["arena_bots_connected"] == bots)
            arena.create(list(tokens), move_ms=1000, boards=400_000 // bots**2)
            wait_for(lambda: arena.metrics()["arena_games_total"], every=0.1)
            time.sleep(_WARM_UP)
            redis = arena.child("redis-server")
            processes = {
                "server": psutil.Process(arena.process.pid),
                "bots": psutil.Process(pid),
                "Redis": redis,
                "worker": next(child for child in arena.children() if child != redis),
            }
            before, started = arena.metrics(), time.monotonic()
            used = {name: cpu_seconds(process) for name, process in processes.items()}
            time.sleep(_SECONDS)
            after, elapsed = arena.metrics(), time.monotonic() - started
            used = {name: cpu_seconds(process) - used[name] for name, process in processes.items()}
    if arena.forfeits(after) or not after["arena_games_pending"]:
        raise RuntimeError("The run had forfeits or ran out of games, so it measures nothing.")
    played = after["arena_moves_total"] - before["arena_moves_total"]
    costs = {f"{name} µs": 1e6 * seconds / played for name, seconds in used.items()}
    return Run(played / elapsed, costs)


CASES = {
    "two": Case("2 bots, 256 games at once", "moves/s", partial(moves, 2, 256)),
    "sixteen": Case("16 bots, 256 games at once", "moves/s", partial(moves, 16, 32)),
    "many": Case("64 bots, one game each", "moves/s", partial(moves, 64, 1)),
    "single": Case("One game at a time", "moves/s", partial(moves, 2, 1)),
}
