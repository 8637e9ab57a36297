"""Regions and territory, from whichever core is in use."""

from typing import TYPE_CHECKING

from arena.rules.core import COMPILED
from arena.rules.python_regions import Region, Territory

if TYPE_CHECKING or not COMPILED:
    from arena.rules.python_regions import own_ice, regions, territory
else:
    from arena.rules._regions import own_ice, regions, territory

__all__ = ["Region", "Territory", "own_ice", "regions", "territory"]

Region.__module__ = Territory.__module__ = __name__  # which pickles name
