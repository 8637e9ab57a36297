"""The compiled twin of python_regions.py, to which it passes irregular positions."""

from libc.stdint cimport uint64_t

from arena.rules._ice cimport around, first_of, fish_on, herd_of, spread
from arena.rules._position cimport MAX_SEATS, Position, Seat, State, lowest

from arena.rules import python_regions

cdef object Region = python_regions.Region
cdef object Territory = python_regions.Territory
cdef object new_tuple = tuple.__new__


def regions(position):
    """Return the position's regions. Every free floe is in exactly one of them."""
    cdef State state
    cdef uint64_t sheet, rest
    cdef int seat
    if not _copy_state(position, &state):
        return python_regions.regions(position)
    found, rest = [], state.free
    while rest:
        sheet = spread(first_of(rest), rest)
        rest ^= sheet
        seats = [seat for seat in range(state.players) if _reach(&state, seat) & sheet]
        found.append(Region(frozenset(_cells(sheet)), fish_on(&state, sheet), frozenset(seats)))
    return found


def own_ice(position, seat):
    """Return the cells of the regions that only this seat can reach, as a mask."""
    cdef State state
    cdef uint64_t own[MAX_SEATS]
    if not (_copy_state(position, &state) and type(seat) is int and 0 <= seat < state.players):
        return python_regions.own_ice(position, seat)
    _find_own_ice(&state, own)
    return own[seat]


def territory(position):
    """Return for each seat the fish that it has, and those that it is well placed to get."""
    cdef State state
    cdef uint64_t own[MAX_SEATS]
    cdef uint64_t nearer[MAX_SEATS]
    cdef uint64_t under
    cdef int seat
    if not _copy_state(position, &state):
        return python_regions.territory(position)
    _find_own_ice(&state, own)
    _find_nearer_ice(&state, nearer)
    found = []
    for seat in range(state.players):
        under = 0 if state.is_over else herd_of(&state.seats[seat])
        fields = (
            state.seats[seat].fish + fish_on(&state, under),
            fish_on(&state, own[seat]),
            fish_on(&state, nearer[seat] & ~own[seat]),
        )
        found.append(new_tuple(Territory, fields))
    return tuple(found)


cdef bint _copy_state(position, State* state) noexcept:
    """Copy the state of a position. Return False if it is irregular, or no compiled position."""
    if not isinstance(position, Position):
        return False
    state[0] = (<Position>position).state
    return state.players != 0


cdef list _cells(uint64_t area):
    cells = []
    while area:
        cells.append(lowest(area))
        area &= area - 1
    return cells


cdef uint64_t _reach(const State* state, int number) noexcept:
    """Return the free floes that a seat could step onto or be placed on."""
    cdef const Seat* seat = &state.seats[number]
    if state.is_over or seat.forfeited:
        return 0
    return (around(herd_of(seat)) | (~state.twos if seat.unplaced else 0)) & state.free


cdef void _find_own_ice(const State* state, uint64_t* own) noexcept:
    cdef uint64_t once = 0, twice = 0
    cdef int seat
    for seat in range(state.players):
        own[seat] = spread(_reach(state, seat), state.free)
        twice |= once & own[seat]
        once |= own[seat]
    for seat in range(state.players):
        own[seat] &= ~twice


cdef void _find_nearer_ice(const State* state, uint64_t* nearer) noexcept:
    cdef uint64_t fronts[MAX_SEATS]
    cdef uint64_t once, twice, unreached = 0 if state.is_over else state.free
    cdef int seat
    for seat in range(state.players):
        nearer[seat] = 0
        fronts[seat] = 0 if state.seats[seat].forfeited else herd_of(&state.seats[seat])
    while True:
        once = twice = 0
        for seat in range(state.players):
            fronts[seat] = around(fronts[seat]) & unreached
            twice |= once & fronts[seat]
            once |= fronts[seat]
        if not once:
            return
        for seat in range(state.players):
            nearer[seat] |= fronts[seat] & ~twice
        unreached &= ~once
