"""house-deep: searches ahead where ice is fought for, and solves the ice that is its alone."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from arena.house.lookahead import OutOfTime, Search
from fishbot import Action, Position, Turn, solve

LONGEST_MS = 250  # it shares a machine with the arena
SHARE = 0.6  # of the move time. The rest, and all of the bank, is for when that machine is busy.
RESERVE_MS = 5
SOLVING_MS = 20  # at most, since no other game's turn can hurry the solver

_thinking = threading.Lock()
_deadlines: list[float] = []  # of the open turns in all its games


def choose(turn: Turn) -> Action:
    """Games take turns to think, and share the time that the most pressed of them has."""
    allowed_ms = min(LONGEST_MS, SHARE * (turn.time_left_ms - turn.bank_ms) - RESERVE_MS)
    _deadlines.append(deadline := time.monotonic() + allowed_ms / 1000)
    try:
        with _thinking:
            start = time.monotonic()
            return think(
                turn.position,
                lambda: start + (min(_deadlines) - start) / len(_deadlines) - time.monotonic(),
            )
    finally:
        _deadlines.remove(deadline)


def think(position: Position, seconds_left: Callable[[], float]) -> Action:
    search = Search(position, lambda: seconds_left() < 0)
    actions = [action for action in position.legal_actions if search.disputed >> action.target & 1]
    actions.sort(key=lambda action: -position.floes[action.target])
    ms = min(SOLVING_MS, 1000 * seconds_left() / (4 if actions else 1))
    actions += solve(position, position.seat, ms).actions[:1]
    best = (actions or position.legal_actions)[0]
    if len(actions) > 1:
        with suppress(OutOfTime):
            for better in search.improve(actions):
                best = better
    return best
