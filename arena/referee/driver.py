"""A game in progress: it puts each question to its seat, and holds the seat to its time.

A reply carries its game on at once, by plain calls. A future and a task switch for every turn
would add a fifth to its cost.
"""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from arena.referee.clock import Clock
from arena.referee.game import Dialogue
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_NO_SHOW, ENDING_TIMEOUT


class Seat(Protocol):
    open: dict[int, "GameDriver"]
    """The tables that are waiting for it, by turn id."""

    @property
    def is_connected(self) -> bool: ...

    def ask(self, driver: "GameDriver") -> None:
        """Put the table's open turn to the bot, and `answer` it if a reply comes."""


class GameDriver:
    """Times are in seconds: `now` on the referee's clock, and `real` on its source."""

    __slots__ = (
        *("_clock", "_dialogue", "_grace_ms", "_ids", "_over", "_seat", "_seats"),
        *("_started_real", "deadline", "started", "turn", "turn_id"),
    )

    def __init__(
        self,
        dialogue: Dialogue,
        seats: Sequence[Seat | None],
        clock: Clock,
        ids: Iterator[int],
        grace_ms: int,
    ) -> None:
        """A seat of None is one whose bot never came."""
        self._dialogue, self._seats, self._clock = dialogue, seats, clock
        self._ids, self._grace_ms = ids, grace_ms
        self._over: asyncio.Future[None] = asyncio.Future()
        self._seat: Seat | None = None
        self.started = self._started_real = self.deadline = 0.0

    async def play(self) -> None:
        try:
            self._carry_on(None, *self._clock.read())
            await self._over
        finally:
            self._clock.clear(self)
            if self._seat:
                self._seat.open.pop(self.turn_id, None)

    def restart_clock(self, real: float, now: float) -> None:
        self.deadline += now - self.started
        self.started, self._started_real = now, real

    def answer(self, action: int | None, note: str, real: float, now: float) -> None:
        """Close the open turn, which its seat has already let go of."""
        charged = now - self.started
        ms, credited = round(1000 * charged), int(1000 * (real - self._started_real - charged))
        if now < self.deadline:
            self._carry_on((action, note, ms, credited, None), real, now)
        else:
            fault = ENDING_TIMEOUT if self._seat and self._seat.is_connected else ENDING_DISCONNECT
            self._carry_on((None, "", ms, credited, fault), real, now)

    def ring(self) -> None:
        if self._seat and self._seat.open.pop(self.turn_id, None):
            self.answer(None, "", *self._clock.read())

    def _carry_on(self, answer: Any, real: float, now: float) -> None:
        if self._over.done():
            return
        try:
            number, self.turn, limit_ms = self._dialogue.send(answer)
        except StopIteration:
            self._over.set_result(None)
        except Exception as error:
            self._over.set_exception(error)
        else:
            if not (seat := self._seats[number]):
                self._carry_on((None, "", 0, 0, ENDING_NO_SHOW), real, now)
                return
            self._seat, self.turn_id = seat, next(self._ids)
            self.started, self._started_real = now, real
            self.deadline = now + (limit_ms + self._grace_ms) / 1000
            self._clock.set(self)
            seat.open[self.turn_id] = self
            seat.ask(self)
