"""Driving a game in real time: each turn goes to its seat, which is held to its time limit."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from arena.referee.clock import Clock
from arena.referee.python_open_turn import Playable
from arena.referee.seat import Seat
from arena.rules.core import COMPILED

if TYPE_CHECKING or not COMPILED:
    from arena.referee.python_open_turn import OpenTurn, answer_turns, write_turns
else:
    from arena.referee._open_turn import OpenTurn, answer_turns, write_turns

__all__ = ["OpenTurn", "answer_turns", "drive", "write_turns"]


async def drive(game: Playable, seats: Sequence[Seat], clock: Clock, ids: Iterator[int]) -> None:
    """Play the game with these seats, and return when it is over. Cancelling this stops it."""
    turn = OpenTurn(game, seats, clock, ids)
    try:
        turn.open(*clock.read())
        await turn.over
    finally:
        clock.clear(turn)
        if turn.seat:
            turn.seat.open_turns.pop(turn.turn_id, None)
