"""What a game needs from whoever sits in a seat."""

from collections.abc import Awaitable
from typing import NamedTuple, Protocol

from arena.v1.game_pb2 import ENDING_NO_SHOW, Ending
from arena.v1.referee_pb2 import Turn


class Answer(NamedTuple):
    """What came of a turn."""

    action: int | None = None
    note: str = ""
    ms: int = 0
    """The time charged."""
    credited_ms: int = 0
    """Further time that passed while the arena was delayed."""
    fault: "Ending.ValueType | None" = None
    """Why there was no reply in time."""


class Seat(Protocol):
    def ask(self, turn: Turn) -> Awaitable[Answer]:
        """Put the turn to the bot. The seat gives it an id and holds it to `time_left_ms`."""


class EmptySeat:
    """The seat of a bot that never came."""

    async def ask(self, turn: Turn) -> Answer:
        return Answer(fault=ENDING_NO_SHOW)
