"""`turn_line`, from whichever core is in use."""

from typing import TYPE_CHECKING

from arena.rules.core import COMPILED

if TYPE_CHECKING or not COMPILED:
    from arena.programs.python_turn_line import turn_line
else:
    from arena.programs._turn_line import turn_line

__all__ = ["turn_line"]
