"""The rules on a C struct, for the compiled modules. They follow python_position.py."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t


cdef enum:
    CELLS = 60
    MAX_SEATS = 4
    MAX_PENGUINS = 4  # of one seat
    MAX_ACTIONS = 84  # a penguin has three lines, with at most seven other cells on each
    CODES = 6000  # every action's number, 100 * source + target, is below this
    END_OF_RAY = 63  # a bit that no mask of cells has

# Neither struct has padding, and unused places hold zeros, so equal positions have equal bytes.
ctypedef struct Seat:
    int32_t fish
    int32_t floes
    uint8_t penguins[MAX_PENGUINS]
    uint8_t placed  # how many of `penguins` are in use
    uint8_t unplaced
    uint8_t forfeited
    uint8_t unused

ctypedef struct State:
    uint64_t free  # the floes with no penguin on them
    uint64_t twos  # the floes with at least two fish
    uint64_t threes
    Seat seats[MAX_SEATS]
    uint8_t floes[CELLS]
    uint8_t players
    uint8_t seat
    uint8_t is_over
    uint8_t unused

cdef uint8_t RAYS[CELLS][6][8]  # as in board.py, each closed by END_OF_RAY
cdef uint64_t NEXT_TO[CELLS]
cdef uint64_t PATHS[CODES]  # the cells that a move needs free, or 0 if it is no straight move
cdef tuple ACTIONS  # the `Action` for each number that names two cells


@cython.no_gc
cdef class Position:
    cdef State state  # valid only if `state.players` is not 0; `state_of` checks that
    cdef object _irregular
    cdef object _floes
    cdef object _players
    cdef object _actions

    cdef object _in_python(self)
    cdef object _for_writing(self)
    cdef int _become(self, position) except -1


# Returns a new position with a copy of the state.
cdef Position position_of(const State* state)

# Returns the position's state, which lives as long as the position and must not be changed.
# Raises ValueError if the position is irregular. None that comes from a dealt board is.
cdef const State* state_of(Position position) except NULL


cdef inline uint64_t bit(int cell) noexcept nogil:
    return <uint64_t>1 << cell


cdef inline int count(uint64_t area) noexcept nogil:
    """Return the number of cells in a mask."""
    area -= area >> 1 & 0x5555555555555555ULL
    area = (area & 0x3333333333333333ULL) + (area >> 2 & 0x3333333333333333ULL)
    return ((area + (area >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL >> 56


cdef inline int lowest(uint64_t area) noexcept nogil:
    """Return the lowest cell of a mask that is not empty."""
    return count(~area & (area - 1))


cdef inline int list_actions(const State* state, int* actions) noexcept nogil:
    """Write the legal actions in order, and return how many. `actions` has MAX_ACTIONS places."""
    cdef const Seat* seat = &state.seats[state.seat]
    cdef const uint8_t* cell
    cdef uint64_t starts, free = state.free
    cdef int penguin, direction, source, found = 0
    if state.is_over:
        return 0
    if seat.unplaced:
        starts = free & ~state.twos
        while starts:
            actions[found] = 101 * lowest(starts)
            found += 1
            starts &= starts - 1
        return found
    for penguin in range(seat.placed):
        source = seat.penguins[penguin]
        for direction in range(6):
            cell = RAYS[source][direction]
            while free & bit(cell[0]):
                actions[found] = 100 * source + cell[0]
                found += 1
                cell += 1
    return found


cdef inline bint is_legal(const State* state, long long action) noexcept nogil:
    """Return whether the seat on turn may play the action, which can be any number at all."""
    cdef const Seat* seat = &state.seats[state.seat]
    cdef int penguin
    if state.is_over or not 0 <= action < CODES:
        return False
    if seat.unplaced:
        return action % 101 == 0 and state.free & ~state.twos & bit(action // 101) != 0
    if not PATHS[action] or PATHS[action] & ~state.free:
        return False
    for penguin in range(seat.placed):
        if seat.penguins[penguin] == action // 100:
            return True
    return False


cdef inline void apply_action(State* state, int action) noexcept nogil:
    """Play an action, which must be legal, and pass the turn on."""
    cdef Seat* seat = &state.seats[state.seat]
    cdef int source = action // 100, target = action % 100, penguin = 0
    if seat.unplaced:
        penguin = seat.placed
        seat.placed += 1
        seat.unplaced -= 1
    else:
        while seat.penguins[penguin] != source:
            penguin += 1
        seat.fish += state.floes[source]
        seat.floes += 1
        state.floes[source] = 0
        state.twos &= ~bit(source)
        state.threes &= ~bit(source)
    seat.penguins[penguin] = target
    state.free ^= bit(target)
    _next_turn(state, state.seat + 1)


cdef inline void apply_forfeit(State* state) noexcept nogil:
    """Have the seat on turn forfeit. The game must not be over."""
    state.seats[state.seat].unplaced = 0
    state.seats[state.seat].forfeited = True
    _unless_decided(state, state.seat + 1)


cdef inline int rank_of(const State* state, int seat) noexcept nogil:
    """Return a seat's rank by its catch so far. 1 is best, and level seats share a rank."""
    cdef int other, rank = 1
    for other in range(state.players):
        rank += _score(&state.seats[other]) > _score(&state.seats[seat])
    return rank


cdef inline long long _score(const Seat* seat) noexcept nogil:
    return -1 if seat.forfeited else <long long>seat.fish << 32 | seat.floes


cdef inline bint _can_act(const State* state, const Seat* seat) noexcept nogil:
    cdef int penguin
    if seat.forfeited:
        return False
    if seat.unplaced:
        return state.free & ~state.twos != 0
    for penguin in range(seat.placed):
        if state.free & NEXT_TO[seat.penguins[penguin]]:
            return True
    return False


cdef inline void _next_turn(State* state, int seat) noexcept nogil:
    cdef int _
    for _ in range(state.players):
        if seat == state.players:
            seat = 0
        if _can_act(state, &state.seats[seat]):
            state.seat = seat
            return
        seat += 1
    _end(state)


cdef inline void _unless_decided(State* state, int first) noexcept nogil:
    cdef int seat, playing = 0
    for seat in range(state.players):
        playing += not state.seats[seat].forfeited
    if playing < 2:
        _end(state)
    else:
        _next_turn(state, first)


cdef inline void _end(State* state) noexcept nogil:
    cdef Seat* seat
    cdef int number, penguin
    for number in range(state.players):
        seat = &state.seats[number]
        seat.floes += seat.placed
        for penguin in range(seat.placed):
            seat.fish += state.floes[seat.penguins[penguin]]
    state.seat = 0
    state.is_over = True
