"""The speed of the SDK's rules in an author's own code. As a script, it makes one measurement."""

import random
import sys
import time
from collections.abc import Callable
from functools import cache

from fishbot import Position, regions, solve

_SECONDS = 1.5
_FISH = [1] * 30 + [2] * 20 + [3] * 10


def _start(chance: random.Random) -> Position:
    return Position.start(chance.sample(_FISH, len(_FISH)), 2)


def loop(chance: random.Random) -> int:
    """Play random games as an author's loop does, and return how many."""
    start = _start(chance)
    for _ in range(100):
        position = start
        while not position.is_over:
            position = position.play(chance.choice(position.legal_actions))
    return 100


def playouts(chance: random.Random) -> int:
    """Play random games with `playouts`, or with the loop in a revision that lacks it."""
    if not hasattr(Position, "playouts"):
        return loop(chance)
    _start(chance).playouts(100, seed=chance.getrandbits(32))
    return 100


def solver(_: random.Random) -> int:
    """Solve the same endgames exactly, and return how many."""
    return sum(solve(position, position.seat, ms=60_000).exact for position in _endgames())


@cache
def _endgames() -> list[Position]:
    """Return 50 positions of random games in which the seat on turn owns 15 to 25 floes."""
    chance, found = random.Random(0), list[Position]()
    while len(found) < 50:
        position = _start(chance)
        while not position.is_over:
            if 15 <= sum(len(r.cells) for r in regions(position) if r.owner == position.seat) <= 25:
                found.append(position)
                break
            position = position.play(chance.choice(position.legal_actions))
    return found


def _rate(work: Callable[[random.Random], int]) -> float:
    chance = random.Random(1)
    for _ in range(2):  # the first pass fills the caches
        done, started = 0, time.process_time()
        while (used := time.process_time() - started) < _SECONDS:
            done += work(chance)
    return done / used


if __name__ == "__main__":
    print(_rate({"loop": loop, "playouts": playouts, "solver": solver}[sys.argv[1]]))
