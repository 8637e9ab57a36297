"""The compiled twin of python_game.py, which describes what is here."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from arena.rules._position cimport (
    CELLS,
    MAX_ACTIONS,
    MAX_SEATS,
    Seat,
    State,
    apply_action,
    apply_forfeit,
    is_legal,
    list_actions,
    position_of,
    state_of,
)

from arena.common import metrics
from arena.common.records import FORFEIT
from arena.referee.forfeits import Answer, Limits, forfeit
from arena.referee.plies import Plies, write_results
from arena.rules.position import IllegalAction, Position
from arena.v1.referee_pb2 import PlayResponse

cdef enum:
    # The longest turn has 84 legal and 60 recent actions of two bytes, and under 300 bytes more.
    LONGEST_TURN = 1024

cdef object count_turn = metrics.TURNS.count


cdef class RefereedGame:
    """One game, which judges and applies each answer that it is given."""

    cdef State state
    cdef readonly object grace_ms
    cdef object game, board, plies
    cdef bytes game_id
    cdef dict forfeits
    cdef list seats, actions, times_ms
    cdef uint32_t move_ms[MAX_SEATS]
    cdef uint32_t banks[MAX_SEATS]
    cdef uint32_t charged[MAX_SEATS]
    cdef int played[CELLS]  # each action lands on a floe that none has landed on before
    cdef int played_count
    cdef int seen[MAX_SEATS]  # how many actions had been played when each seat's last turn ended

    def __cinit__(self, game, board, grace_ms, plies=None):
        start = Position.start(board, len(game.bots)) if isinstance(board, bytes) else board
        self.state = state_of(start)[0]
        self.game, self.board, self.grace_ms = game, start.floes, grace_ms
        self.game_id, self.forfeits = game.id.encode(), {}
        self.plies = plies = Plies() if plies is None else plies
        self.seats, self.actions, self.times_ms = plies.seats, plies.actions, plies.times_ms
        control = game.time_control
        self.move_ms[0] = self.move_ms[1] = self.move_ms[2] = self.move_ms[3] = control.move_time_ms
        self.banks[0] = self.banks[1] = self.banks[2] = self.banks[3] = control.bank_ms
        self._record_if_over()

    @property
    def position(self):
        return position_of(&self.state)

    @property
    def is_over(self):
        return self.state.is_over != 0

    @property
    def seat(self):
        return self.state.seat

    @property
    def bank_ms(self):
        return self.banks[self.state.seat]

    @property
    def limit_ms(self):
        return self._limit_ms()

    def set_move_times(self, move_times):
        """Give each seat its own milliseconds for a move. Call it before the first turn."""
        cdef int seat
        for seat in range(self.state.players):
            self.move_ms[seat] = move_times[seat]

    def turn(self, id=0):
        """Return the open turn, with that id."""
        return PlayResponse.FromString(self.write_turn(id)).turns[0]

    def write_turn(self, uint64_t id):
        """Return a serialised PlayResponse that holds just the open turn, with that id."""
        cdef uint8_t[LONGEST_TURN] fields
        cdef Py_ssize_t rest = self._put_fields(fields, id) - fields, named = len(self.game_id)
        cdef Py_ssize_t length = field_size(named) + rest
        frame = PyBytes_FromStringAndSize(NULL, field_size(length))
        cdef uint8_t* out = put_head(frame, 3, length)
        memcpy(put_bytes(out, 2, self.game_id, named), fields, rest)
        return frame

    def answer(self, action, note="", uint32_t charged_ms=0, credited_ms=0, fault=None):
        """Close the open turn. The seat forfeits unless the action is legal."""
        cdef int seat = self.state.seat
        cdef bint legal = action is not None and 0 <= action < FORFEIT
        cdef int code = action if legal else -1
        if self.state.is_over:
            raise IllegalAction("the game is over")
        ply = len(self.seats)
        legal = is_legal(&self.state, code)
        if legal:
            apply_action(&self.state, code)
            self.played[self.played_count] = code
            self.played_count += 1
        else:
            answer = Answer(action, note, charged_ms, credited_ms, fault)
            limits = Limits(self.move_ms[seat], self.banks[seat], self.grace_ms)
            self.forfeits[seat] = forfeit(ply + 1, answer, self._objection(action), limits)
            apply_forfeit(&self.state)
        if note:
            self.game.notes[ply] = note
        if credited_ms:
            self.game.replay.credited_ms[ply] = credited_ms
        if charged_ms > self.move_ms[seat]:
            self.banks[seat] -= min(self.banks[seat], charged_ms - self.move_ms[seat])
        self.charged[seat], self.seen[seat] = charged_ms, self.played_count
        self.seats.append(seat)
        self.actions.append(action if legal else FORFEIT)
        self.times_ms.append(charged_ms)
        count_turn(charged_ms, legal)
        self._record_if_over()

    cdef uint64_t _limit_ms(self) noexcept:
        return <uint64_t>self.move_ms[self.state.seat] + self.banks[self.state.seat]

    cdef str _objection(self, action):
        try:
            self.position.play(FORFEIT if action is None else action)
        except IllegalAction as objection:
            return str(objection)

    cdef int _record_if_over(self) except -1:
        if self.state.is_over:
            write_results(self.game, self.position, self.forfeits)
            self.plies.write(self.game.replay, self.board)
        return 0

    cdef uint8_t* _put_fields(self, uint8_t* out, uint64_t id) noexcept:
        """Write every field of the open Turn but its game_id."""
        cdef int[MAX_ACTIONS] legal
        cdef int seat = self.state.seat, seen = self.seen[seat]
        out = put_number(out, 1, id)
        out = put_number(out, 3, seat)
        out = put_position(out, 4, &self.state)
        out = put_actions(out, 5, legal, list_actions(&self.state, legal))
        out = put_number(out, 6, self._limit_ms())
        out = put_number(out, 7, self.banks[seat])
        out = put_actions(out, 8, self.played + seen, self.played_count - seen)
        return put_number(out, 9, self.charged[seat])


cdef Py_ssize_t field_size(Py_ssize_t length) noexcept:
    """Return how many bytes `put_bytes` writes for data of this length."""
    cdef uint8_t[16] head
    return put_head(head, 1, length) - head + length


# Each of these writes one field in protobuf's wire format, and returns where the next one starts.
# `field` is its number in proto/arena/v1.

cdef inline uint8_t* put_varint(uint8_t* out, uint64_t number) noexcept:
    while number > 127:
        out[0] = number & 127 | 128
        number >>= 7
        out += 1
    out[0] = number
    return out + 1


cdef inline uint8_t* put_number(uint8_t* out, int field, uint64_t number) noexcept:
    return put_varint(put_varint(out, field << 3), number) if number else out


cdef inline uint8_t* put_head(uint8_t* out, int field, Py_ssize_t length) noexcept:
    return put_varint(put_varint(out, field << 3 | 2), length)


cdef uint8_t* put_bytes(uint8_t* out, int field, const uint8_t* data, Py_ssize_t length) noexcept:
    out = put_head(out, field, length)
    memcpy(out, data, length)
    return out + length


cdef uint8_t* put_actions(uint8_t* out, int field, const int* actions, int count) noexcept:
    cdef uint8_t[2 * MAX_ACTIONS] packed
    cdef uint8_t* end = packed
    cdef int each
    for each in range(count):
        end = put_varint(end, actions[each])
    return put_bytes(out, field, packed, end - packed) if count else out


cdef uint8_t* put_player(uint8_t* out, int field, const Seat* seat) noexcept:
    cdef uint8_t[64] player
    cdef uint8_t* end = put_bytes(player, 1, seat.penguins, seat.placed)
    end = put_number(end, 2, seat.unplaced)
    end = put_number(end, 3, seat.fish)
    end = put_number(end, 4, seat.floes)
    end = put_number(end, 5, seat.forfeited)
    return put_bytes(out, field, player, end - player)


cdef uint8_t* put_position(uint8_t* out, int field, const State* state) noexcept:
    cdef uint8_t[CELLS + 64 * MAX_SEATS] position
    cdef uint8_t* end = put_bytes(position, 1, state.floes, CELLS)  # each is below 128
    cdef int seat
    for seat in range(state.players):
        end = put_player(end, 2, &state.seats[seat])
    return put_bytes(out, field, position, end - position)
