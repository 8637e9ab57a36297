"""What a game needs from whoever sits in a seat."""

from collections.abc import Awaitable
from typing import Any, NamedTuple, Protocol

from arena.v1.game_pb2 import ENDING_NO_SHOW, Ending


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
    def ask(self, turn: dict[str, Any]) -> Awaitable[Answer]:
        """Put a turn to the bot, and hold it to `time_left_ms`.

        `turn` has the fields of a Turn but its id, so that the message can be built in place.
        """


class EmptySeat:
    """The seat of a bot that never came."""

    async def ask(self, turn: dict[str, Any]) -> Answer:
        return Answer(fault=ENDING_NO_SHOW)
