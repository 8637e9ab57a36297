"""The compiled twin of python_open_turn.py, which describes what is here."""

cimport cython
from libc.math cimport llrint

import asyncio

from arena.referee.python_open_turn import LONGEST_NOTE
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_NO_SHOW, ENDING_TIMEOUT


@cython.final
cdef class OpenTurn:
    """The one open turn of a game in progress. An answer closes it and opens the next."""

    cdef readonly object game, over, seat, turn_id
    cdef readonly double started, deadline
    cdef double started_real
    cdef object seats, clock, ids

    def __init__(self, game, seats, clock, ids):
        self.game, self.seats, self.clock, self.ids = game, seats, clock, ids
        self.over, self.turn_id = asyncio.Future(), 0

    cpdef open(self, double real, double now):
        """Put the game's next turn to its seat, or else end the game."""
        game = self.game
        while not game.is_over:
            seat = self.seats[game.seat]
            if seat.came:
                self.seat, self.turn_id = seat, next(self.ids)
                self.started, self.started_real = now, real
                self.deadline = now + <double>(game.limit_ms + game.grace_ms) / 1000
                self.clock.set(self)
                seat.open_turns[self.turn_id] = self
                seat.ask(self)
                return
            game.answer(None, "", 0, 0, ENDING_NO_SHOW)
        self.over.set_result(None)

    cpdef answer(self, action, note, double real, double now):
        """Close the open turn with a reply, which is ignored if it comes after the deadline."""
        if self.over.done():
            return
        cdef double charged = now - self.started
        cdef long long ms = llrint(1000 * charged)
        cdef long long credited = <long long>(1000 * (real - self.started_real - charged))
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

    def ring(self):
        """Close the open turn because its deadline has passed. The clock calls this."""
        if self.seat and self.seat.open_turns.pop(self.turn_id, None):
            real, now = self.clock.read()
            self.answer(None, "", real, now)


def write_turns(dict open_turns not None, ids, double real, double now):
    """Return a serialised PlayResponse with those of these turns that are still open."""
    cdef OpenTurn turn
    written = []
    for id in ids:
        turn = open_turns.get(id)
        if turn is not None:
            turn.deadline += now - turn.started
            turn.started, turn.started_real = now, real
            written.append(turn.game.write_turn(id))
    return b"".join(written)


def answer_turns(dict open_turns not None, replies, double real, double now):
    """Hand each reply to its open turn, if it has one, and return the ids of those turns."""
    cdef OpenTurn turn
    answered = []
    for reply in replies:
        id = reply.turn_id
        turn = open_turns.pop(id, None)
        if turn is not None:
            answered.append(id)
            action = reply.action or (0 if reply.HasField("action") else None)
            turn.answer(action, reply.note[:LONGEST_NOTE], real, now)
    return answered
