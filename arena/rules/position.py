"""`Position`, from whichever core is in use. Pickles name this module, in both cores."""

from typing import TYPE_CHECKING

from arena.rules.core import COMPILED
from arena.rules.python_position import PENGUINS, IllegalAction, Player, rendered_actions

if TYPE_CHECKING or not COMPILED:
    from arena.rules.python_position import Position
else:
    from arena.rules._position import Position

__all__ = ["PENGUINS", "IllegalAction", "Player", "Position", "rendered_actions"]

for _public in IllegalAction, Player, Position:
    _public.__module__ = __name__
