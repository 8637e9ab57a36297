"""`RefereedGame`, from whichever core is in use."""

from typing import TYPE_CHECKING

from arena.rules.core import COMPILED

if TYPE_CHECKING or not COMPILED:
    from arena.referee.python_game import RefereedGame
else:
    from arena.referee._game import RefereedGame

__all__ = ["RefereedGame"]
