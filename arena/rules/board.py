"""The 60 cells: their names, how they touch, and the fish that they start with."""

import hashlib
import struct
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

ROW_LENGTHS = (8, 7, 8, 7, 8, 7, 8, 7)
CELLS = range(sum(ROW_LENGTHS))
FISH = bytes([1] * 30 + [2] * 20 + [3] * 10)

# Each cell as (x, row), with x in half cells: short rows sit half a cell to the right.
_POINTS = [
    (2 * column + row % 2, row)
    for row, length in enumerate(ROW_LENGTHS)
    for column in range(length)
]
_CELL_AT = {point: cell for cell, point in enumerate(_POINTS)}
_DIRECTIONS = ((2, 0), (-2, 0), (1, 1), (-1, -1), (-1, 1), (1, -1))

NAMES = tuple(f"{'abcdefgh'[x // 2]}{row + 1}" for x, row in _POINTS)


def _ray(cell: int, dx: int, dy: int) -> Iterator[int]:
    x, y = _POINTS[cell]
    while (x := x + dx, y := y + dy) in _CELL_AT:
        yield _CELL_AT[x, y]


# For each cell, the cells in each of the six directions, nearest first. Opposites are adjacent.
RAYS = tuple(tuple(tuple(_ray(cell, *step)) for step in _DIRECTIONS) for cell in CELLS)
_NEIGHBOURS = tuple(tuple(sorted(ray[0] for ray in rays if ray)) for rays in RAYS)


def cell_name(cell: int) -> str:
    """Return the name of a cell, from "a1" for 0 to "g8" for 59."""
    return NAMES[cell]


def neighbours(cell: int) -> tuple[int, ...]:
    """Return the two to six cells that touch a cell."""
    return _NEIGHBOURS[cell]


def rows(floes: Sequence[int]) -> list[list[int]]:
    """Split a sequence with one value for each cell into the board's eight rows."""
    cells = iter(floes)
    return [[next(cells) for _ in range(length)] for length in ROW_LENGTHS]


def as_floes(board: Iterable[Any]) -> bytes:
    """Return the fish on each cell, given them as whole numbers of any type or as rows of those."""
    if isinstance(board, bytes):
        return bytes(board)
    cells = list(board)  # `bytes` would copy an array's memory instead of its numbers
    if len(cells) == len(ROW_LENGTHS) and isinstance(cells[0], Iterable):
        if tuple(map(len, cells)) != ROW_LENGTHS:
            raise ValueError("a board's rows must have 8 and 7 cells in turn")
        cells = [fish for row in cells for fish in row]
    return bytes(cells)


@lru_cache(1024)  # every table plays each board, in several seat orders
def deal(seed: int, number: int) -> bytes:
    """Return the fish on each cell of board `number` in a tournament with this seed.

    A hash does the shuffling, so that boards are the same in every version of Python and one board
    tells nothing about the next. Stored tournaments rely on this never changing.
    """
    noise = hashlib.shake_256(f"fish-arena board {seed} {number}".encode()).digest(8 * len(FISH))
    keys = struct.unpack("8s" * len(FISH), noise)
    return bytes(map(FISH.__getitem__, sorted(CELLS, key=keys.__getitem__)))
