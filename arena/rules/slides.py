"""Where a penguin can slide. Sets of cells are bit masks here, since this is the hot path."""

from collections.abc import Iterable
from itertools import takewhile

from arena.rules.board import CELLS, RAYS
from arena.rules.notation import ACTIONS, Action


def mask(cells: Iterable[int]) -> int:
    return sum(1 << cell for cell in cells)


class _Line(dict[int, tuple[Action, ...]]):
    """The moves from one cell along one line, remembered for each set of free cells on it."""

    def __init__(self, source: int, rays: tuple[tuple[int, ...], ...]) -> None:
        self.source = source
        self.rays = rays

    def __missing__(self, free: int) -> tuple[Action, ...]:
        self[free] = moves = tuple(
            ACTIONS[100 * self.source + target]
            for ray in self.rays
            for target in takewhile(lambda cell: free >> cell & 1, ray)
        )
        return moves


_LINES = [
    [(mask(rays[i] + rays[i + 1]), _Line(cell, rays[i : i + 2])) for i in (0, 2, 4)]
    for cell, rays in zip(CELLS, RAYS, strict=True)
]


def slides(penguins: Iterable[int], free: int) -> tuple[Action, ...]:
    """Every move of these penguins over the free floes."""
    moves: list[Action] = []
    for penguin in penguins:
        for cells, line in _LINES[penguin]:
            moves += line[free & cells]
    return tuple(moves)
