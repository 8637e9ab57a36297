"""Operations on whole areas of ice.

A set of cells is a bit mask, so one shift moves all its cells a step. `free` is always the mask of
the floes that have no penguin on them.
"""

from collections.abc import Iterator

from arena.rules.board import CELLS, RAYS
from arena.rules.slides import NEXT_TO, mask


def _can_step(step: int) -> int:
    return mask(cell for cell in CELLS if cell + step in CELLS and NEXT_TO[cell] >> cell + step & 1)


# The cells that have a neighbour in each direction.
_E, _SE, _SW, _W, _NW, _NE = map(_can_step, (1, 8, 7, -1, -8, -7))


def cells_of(area: int) -> Iterator[int]:
    """Yield the numbers of the cells in a mask, lowest first."""
    while area:
        lowest = area & -area
        yield lowest.bit_length() - 1
        area ^= lowest


def around(area: int) -> int:
    """Return the cells that touch any cell of the area."""
    return (
        (area & _E) << 1
        | (area & _SE) << 8
        | (area & _SW) << 7
        | (area & _W) >> 1
        | (area & _NW) >> 8
        | (area & _NE) >> 7
    )


def steps(area: int) -> list[int]:
    """Return the area moved by one cell in each of the six directions, clockwise from east."""
    return [
        (area & _E) << 1,
        (area & _SE) << 8,
        (area & _SW) << 7,
        (area & _W) >> 1,
        (area & _NW) >> 8,
        (area & _NE) >> 7,
    ]


def slid_to(starts: int, free: int) -> int:
    """Return the free cells to which a penguin on any of the starts could slide."""
    reached = 0
    for shift, forth, back in (1, _E, _W), (8, _SE, _NW), (7, _SW, _NE):
        ahead = behind = starts
        while ahead := (ahead & forth) << shift & free:
            reached |= ahead
        while behind := (behind & back) >> shift & free:
            reached |= behind
    return reached


def spread(start: int, free: int) -> int:
    """Return the cells of `start`, and all the free ones that can be walked to from them."""
    front = start
    while front := around(front) & free & ~start:
        start |= front
    return start


def sheets(free: int) -> Iterator[int]:
    """Yield each connected sheet of free floes, as a mask."""
    while free:
        yield (sheet := spread(free & -free, free))
        free ^= sheet


def pastures(free: int, penguins: int) -> Iterator[tuple[int, int]]:
    """Split the ice that the penguins can reach into parts that have no bearing on each other.

    Yields the floes and the penguins of each part, which is called a pasture. A penguin between two
    sheets joins them into one pasture, because it must choose between them.
    """
    penguins &= around(free)
    while penguins:
        ice, herd, joining = 0, 0, penguins & -penguins
        while joining:
            herd |= joining
            ice |= spread(joining, free & ~ice) & free
            joining = around(ice) & penguins & ~herd if penguins != herd else 0
        yield ice, herd
        penguins ^= herd


def narrows(area: int) -> int:
    """Return the cells whose neighbours in the area form separate arcs around them.

    Only such a cell can cut the area in two when it sinks.
    """
    ring = (
        area >> 1 & _E,
        area >> 8 & _SE,
        area >> 7 & _SW,
        area << 1 & _W,
        area << 8 & _NW,
        area << 7 & _NE,
    )
    one = two = 0
    for side in range(6):
        arc_starts = ring[side] & ~ring[side - 1]
        two |= one & arc_starts
        one |= arc_starts
    return two & area


def landings(source: int, free: int) -> Iterator[int]:
    """Yield the cells to which a penguin on `source` can slide."""
    for ray in RAYS[source]:
        for cell in ray:
            if not free >> cell & 1:
                break
            yield cell


def fish_masks(floes: bytes) -> tuple[int, int]:
    """Return two masks: the cells with at least two fish, and those with three."""
    return mask(c for c in CELLS if floes[c] > 1), mask(c for c in CELLS if floes[c] > 2)
