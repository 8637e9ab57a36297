"""What happens on every turn of a game in real time. `_open_turn.pyx` is its twin.

A reply carries its game on at once, by plain calls. A future and a task switch for every turn
would add a fifth to its cost.

Times are in seconds: `now` is on the referee's clock, and `real` on that clock's source.
"""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from typing import TYPE_CHECKING, Protocol

from arena.referee.clock import Clock
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_NO_SHOW, ENDING_TIMEOUT, Ending
from arena.v1.referee_pb2 import Reply, Turn

if TYPE_CHECKING:
    from arena.referee.seat import Seat

LONGEST_NOTE = 200


class Playable(Protocol):
    """The part of a `RefereedGame` that is needed to drive it."""

    is_over: bool
    seat: int
    limit_ms: int
    grace_ms: int

    def turn(self, id: int = 0) -> Turn:
        """Return the open turn, with that id."""

    def write_turn(self, id: int) -> bytes:
        """Return a serialised PlayResponse that holds just the open turn, with that id."""

    def answer(
        self,
        action: int | None,
        note: str = "",
        charged_ms: int = 0,
        credited_ms: int = 0,
        fault: "Ending.ValueType | None" = None,
    ) -> None:
        """Close the open turn."""


class OpenTurn:
    """The one open turn of a game in progress. An answer closes it and opens the next."""

    def __init__(
        self, game: Playable, seats: Sequence["Seat"], clock: Clock, ids: Iterator[int]
    ) -> None:
        self.game, self._clock, self._seats, self._ids = game, clock, seats, ids
        self.over: asyncio.Future[None] = asyncio.Future()
        """Done when the game is over, has failed or is stopped. Answers are ignored from then."""
        self.seat: Seat | None = None
        self.started = self._started_real = self.deadline = 0.0
        self.turn_id = 0

    def open(self, real: float, now: float) -> None:
        """Put the game's next turn to its seat, or else end the game."""
        game = self.game
        while not game.is_over:
            if (seat := self._seats[game.seat]).came:
                self.seat, self.turn_id = seat, next(self._ids)
                self.started, self._started_real = now, real
                self.deadline = now + (game.limit_ms + game.grace_ms) / 1000
                self._clock.set(self)
                seat.open_turns[self.turn_id] = self
                seat.ask(self)
                return
            game.answer(None, "", 0, 0, ENDING_NO_SHOW)
        self.over.set_result(None)

    def answer(self, action: int | None, note: str, real: float, now: float) -> None:
        """Close the open turn with a reply, which is ignored if it comes after the deadline."""
        if self.over.done():
            return
        charged = now - self.started
        ms, credited = round(1000 * charged), int(1000 * (real - self._started_real - charged))
        try:
            if now < self.deadline:
                self.game.answer(action, note, ms, credited)
            else:
                is_here = self.seat and self.seat.is_connected
                fault = ENDING_TIMEOUT if is_here else ENDING_DISCONNECT
                self.game.answer(None, "", ms, credited, fault)
            self.open(real, now)
        except Exception as error:
            self.over.set_exception(error)

    def ring(self) -> None:
        """Close the open turn because its deadline has passed. The clock calls this."""
        if self.seat and self.seat.open_turns.pop(self.turn_id, None):
            self.answer(None, "", *self._clock.read())


def write_turns(
    open_turns: Mapping[int, OpenTurn], ids: Iterable[int], real: float, now: float
) -> bytes:
    """Return a serialised PlayResponse with those of these turns that are still open.

    Each gets its whole time again, counted from now.
    """
    written = []
    for id in ids:
        if turn := open_turns.get(id):
            turn.deadline += now - turn.started
            turn.started, turn._started_real = now, real
            written.append(turn.game.write_turn(id))
    return b"".join(written)  # serialised messages that are joined read as one


def answer_turns(
    open_turns: MutableMapping[int, OpenTurn], replies: Iterable[Reply], real: float, now: float
) -> list[int]:
    """Hand each reply to its open turn, if it has one, and return the ids of those turns."""
    answered = []
    for reply in replies:
        if turn := open_turns.pop(id := reply.turn_id, None):
            answered.append(id)
            action = reply.action or (0 if reply.HasField("action") else None)
            turn.answer(action, reply.note[:LONGEST_NOTE], real, now)
    return answered
