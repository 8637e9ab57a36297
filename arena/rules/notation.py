"""Actions, as numbers and as text."""

from operator import index
from typing import SupportsIndex

from arena.rules.board import CELLS, NAMES

_CELL_NAMED = {name: cell for cell, name in enumerate(NAMES)}


class Action(int):
    """A placement such as `c3` or a move such as `c3-f3`.

    Its value is the protocol's number, 100 * source + target. A placement has its cell as both.
    """

    __slots__ = ()

    @property
    def source(self) -> int:
        """Return the cell that the penguin leaves, or for a placement the cell that it gets."""
        return self // 100

    @property
    def target(self) -> int:
        """Return the cell on which the penguin ends up."""
        return self % 100

    @property
    def is_placement(self) -> bool:
        """Return whether the action puts a new penguin on the board instead of moving one."""
        return self.source == self.target

    @staticmethod
    def parse(text: str) -> "Action":
        """Return the action that text such as `c3` or `c3-f3` names, whether or not it is legal.

        Raises ValueError if the text is malformed.
        """
        cells = [_CELL_NAMED.get(name.strip(), -1) for name in text.lower().split("-")]
        if -1 in cells or len(cells) > 2 or len(set(cells)) < len(cells):
            raise ValueError(f"{text!r} is not an action: write c3 to place or c3-f3 to move")
        return ACTIONS[100 * cells[0] + cells[-1]]

    def __repr__(self) -> str:
        if self not in ACTIONS:
            return int.__repr__(self)
        if self.is_placement:
            return NAMES[self.source]
        return f"{NAMES[self.source]}-{NAMES[self.target]}"


# Every number that names two cells. Looking one up is much quicker than making it.
ACTIONS = {100 * a + b: Action(100 * a + b) for a in CELLS for b in CELLS}


def as_number(action: SupportsIndex | str) -> int:
    """Return the number of an action that is given as text or as a whole number of any type."""
    return Action.parse(action) if isinstance(action, str) else index(action)
