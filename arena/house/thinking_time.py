"""house-master's clock, which shares its thinking time among the games that it plays at once."""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fishbot import Turn

LONGEST_MS = 250  # it shares a machine with the arena
SHARE = 0.6  # of the move time. The rest, and all of the bank, is for when that machine is busy.
RESERVE_MS = 5

_thinking = threading.Lock()
_deadlines: list[float] = []  # of the open turns in all its games


@contextmanager
def thinking_time(turn: Turn) -> Iterator[Callable[[], float]]:
    """Wait until no other game is thinking, and yield a function that gives the seconds left.

    The open turns share the time that the most pressed of them has, so the seconds left can drop
    when another game's turn arrives.
    """
    allowed_ms = min(LONGEST_MS, SHARE * (turn.time_left_ms - turn.bank_ms) - RESERVE_MS)
    _deadlines.append(deadline := time.monotonic() + allowed_ms / 1000)
    try:
        with _thinking, _no_collection():
            start = time.monotonic()
            yield lambda: start + (min(_deadlines) - start) / len(_deadlines) - time.monotonic()
    finally:
        _deadlines.remove(deadline)


@contextmanager
def _no_collection() -> Iterator[None]:
    """Hold the garbage collector back, as it can take longer than a move. A tree needs none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
