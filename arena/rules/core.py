"""The choice between the compiled core and the pure Python that does the same work."""

import os
from enum import Enum
from importlib.util import find_spec
from pathlib import Path

PURE_VARIABLE = "ARENA_PURE_PYTHON"


class Obstacle(Enum):
    """A reason why the compiled core is not used."""

    SWITCHED_OFF = f"{PURE_VARIABLE} is set"
    NOT_BUILT = "the compiled core was not built"
    OUTDATED = "the compiled core is older than its sources"


def _obstacle() -> Obstacle | None:
    if os.environ.get(PURE_VARIABLE, "") not in ("", "0"):
        return Obstacle.SWITCHED_OFF
    spec = find_spec("arena.rules._position")
    if spec is None or spec.origin is None:
        return Obstacle.NOT_BUILT
    built = Path(spec.origin)
    if built.with_name("_position.pyx").exists():  # only a checkout has the sources
        sources = built.parents[1].glob("*/*.p[xy][dx]")
        if max(source.stat().st_mtime for source in sources) > built.stat().st_mtime:
            return Obstacle.OUTDATED
    return None


OBSTACLE = _obstacle()
COMPILED = OBSTACLE is None
"""Whether to import the compiled modules. The build makes all of them or none."""
CORE = "compiled" if COMPILED else "python"
