"""Move generation: where penguins can slide. Sets of cells are bit masks on this hot path."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Generic, TypeVar

from arena.rules.board import CELLS, RAYS, neighbours
from arena.rules.notation import ACTIONS, Action

T = TypeVar("T")
_AXES = (0, 2, 4)  # each is a ray and its opposite


def mask(cells: Iterable[int]) -> int:
    """Return a bit mask with bit n set for each cell n. The cells must be distinct."""
    return sum(1 << cell for cell in cells)


NEXT_TO = [mask(neighbours(cell)) for cell in CELLS]
# For each straight move, the cells that must be free.
PATHS = {
    100 * source + target: mask(ray[: steps + 1])
    for source in CELLS
    for ray in RAYS[source]
    for steps, target in enumerate(ray)
}


class Slides(Generic[T]):
    """A cache that lists moves a line at a time, in whatever form `render` gives them.

    The cache holds the moves from each cell along each of its three lines, for each set of free
    cells on that line.
    """

    def __init__(self, render: Callable[[tuple[Action, ...]], T]) -> None:
        self.render = render
        self._shared = cache(render)  # fewer objects, so fewer trips to main memory
        self._lines = [
            [(mask(rays[i] + rays[i + 1]), dict[int, T]()) for i in _AXES] for rays in RAYS
        ]

    def __call__(self, penguins: Sequence[int], free: int) -> list[T]:
        """Return the rendered moves of these penguins, with one item for each of their lines."""
        lines = self._lines
        try:
            return [known[free & cells] for penguin in penguins for cells, known in lines[penguin]]
        except KeyError:
            for penguin in penguins:
                self._learn(penguin, free)
            return self(penguins, free)

    def _learn(self, source: int, free: int) -> None:
        for axis, (cells, known) in zip(_AXES, self._lines[source], strict=True):
            if free & cells not in known:
                targets = (cell for ray in RAYS[source][axis : axis + 2] for cell in ray)
                codes = (100 * source + target for target in targets)
                moves = tuple(ACTIONS[code] for code in codes if PATHS[code] & ~free == 0)
                known[free & cells] = self._shared(moves)
