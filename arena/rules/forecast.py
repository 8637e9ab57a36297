"""`forecast`, from whichever core is in use."""

from typing import TYPE_CHECKING

from arena.rules.core import COMPILED

if TYPE_CHECKING or not COMPILED:
    from arena.rules.python_forecast import forecast
else:
    from arena.rules._forecast import forecast

__all__ = ["forecast"]
