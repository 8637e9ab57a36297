"""Operations on whole areas of ice, as in ice.py."""

from libc.stdint cimport uint64_t

from arena.rules._position cimport Seat, State, bit, count


cdef inline uint64_t step(uint64_t area, int side) noexcept nogil:
    """Move an area one cell in one of the six directions, which go round clockwise from east.

    Each mask holds the cells that have a neighbour in that direction.
    """
    if side == 0:
        return (area & 0x7EFEFDFDFBFBF7FULL) << 1
    if side == 1:
        return (area & 0x00FFFDFFFBFFF7FULL) << 8
    if side == 2:
        return (area & 0x01FDFFFBFFF7FFEULL) << 7
    if side == 3:
        return (area & 0xFDFDFBFBF7F7EFEULL) >> 1
    if side == 4:
        return (area & 0xFFFDFFFBFFF7F00ULL) >> 8
    return (area & 0xFEFFFDFFFBFFF00ULL) >> 7


cdef inline uint64_t around(uint64_t area) noexcept nogil:
    """Return the cells that touch any cell of the area."""
    return (
        step(area, 0) | step(area, 1) | step(area, 2)
        | step(area, 3) | step(area, 4) | step(area, 5)
    )


cdef inline uint64_t spread(uint64_t start, uint64_t free) noexcept nogil:
    """Return the cells of `start`, and all the free ones that can be walked to from them."""
    cdef uint64_t front = start
    while front:
        front = around(front) & free & ~start
        start |= front
    return start


cdef inline uint64_t first_of(uint64_t area) noexcept nogil:
    """Return the lowest cell of an area, as a mask."""
    return area & ~(area - 1)


cdef inline int fish_on(const State* state, uint64_t ice) noexcept nogil:
    """Return the number of fish on an area of ice."""
    return count(ice) + count(ice & state.twos) + count(ice & state.threes)


cdef inline uint64_t narrows(uint64_t area) noexcept nogil:
    """Return the cells whose neighbours in the area form separate arcs around them."""
    cdef uint64_t arc_starts, one = 0, two = 0
    cdef int side
    for side in range(6):
        arc_starts = step(area, side) & ~step(area, (side + 5) % 6)
        two |= one & arc_starts
        one |= arc_starts
    return two & area


cdef inline uint64_t herd_of(const Seat* seat) noexcept nogil:
    """Return the cells of a seat's penguins."""
    cdef uint64_t herd = 0
    cdef int penguin
    for penguin in range(seat.placed):
        herd |= bit(seat.penguins[penguin])
    return herd
