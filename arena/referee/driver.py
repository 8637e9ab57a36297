"""Driving a game in real time: each question goes to its seat, which is held to its time limit.

A reply carries its game on at once, by plain calls. A future and a task switch for every turn
would add a fifth to its cost.
"""

import asyncio
from collections.abc import Iterator, Sequence

from arena.referee.clock import Clock
from arena.referee.dialogue import Answer, Dialogue
from arena.referee.seat import Seat
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_NO_SHOW, ENDING_TIMEOUT


class GameDriver:
    """One game in progress, with its one open turn.

    Times are in seconds: `now` is on the referee's clock, and `real` on that clock's source.
    """

    __slots__ = (
        *("_clock", "_dialogue", "_grace_ms", "_ids", "_over", "_seat", "_seats"),
        *("_started_real", "deadline", "started", "turn", "turn_id"),
    )

    def __init__(
        self,
        dialogue: Dialogue,
        seats: Sequence[Seat],
        clock: Clock,
        ids: Iterator[int],
        grace_ms: int,
    ) -> None:
        self._dialogue, self._seats, self._clock = dialogue, seats, clock
        self._ids, self._grace_ms = ids, grace_ms
        self._over: asyncio.Future[None] = asyncio.Future()
        self._seat: Seat | None = None
        self.started = self._started_real = self.deadline = 0.0
        self.turn, self.turn_id = b"", 0

    async def play(self) -> None:
        """Return when the game is over. Cancelling this stops the game."""
        try:
            self._carry_on(None, *self._clock.read())
            await self._over
        finally:
            self._clock.clear(self)
            if self._seat:
                self._seat.open_turns.pop(self.turn_id, None)

    def restart_clock(self, real: float, now: float) -> None:
        """Give the open turn its whole time again, counted from now."""
        self.deadline += now - self.started
        self.started, self._started_real = now, real

    def answer(self, action: int | None, note: str, real: float, now: float) -> None:
        """Close the open turn with a reply, which is ignored if it comes after the deadline."""
        charged = now - self.started
        ms, credited = round(1000 * charged), int(1000 * (real - self._started_real - charged))
        if now < self.deadline:
            self._carry_on(Answer(action, note, ms, credited), real, now)
        else:
            fault = ENDING_TIMEOUT if self._seat and self._seat.is_connected else ENDING_DISCONNECT
            self._carry_on(Answer(charged_ms=ms, credited_ms=credited, fault=fault), real, now)

    def ring(self) -> None:
        """Close the open turn because its deadline has passed. The clock calls this."""
        if self._seat and self._seat.open_turns.pop(self.turn_id, None):
            self.answer(None, "", *self._clock.read())

    def _carry_on(self, answer: Answer | None, real: float, now: float) -> None:
        """Send the game an answer, or start it, and open the turn that follows."""
        if self._over.done():
            return
        try:
            question = self._dialogue.send(answer) if answer else next(self._dialogue)
        except StopIteration:
            self._over.set_result(None)
        except Exception as error:
            self._over.set_exception(error)
        else:
            if not (seat := self._seats[question.seat]).came:
                self._carry_on(Answer(fault=ENDING_NO_SHOW), real, now)
                return
            self._seat, self.turn, self.turn_id = seat, question.turn, next(self._ids)
            self.started, self._started_real = now, real
            self.deadline = now + (question.limit_ms + self._grace_ms) / 1000
            self._clock.set(self)
            seat.open_turns[self.turn_id] = self
            seat.ask(self)
