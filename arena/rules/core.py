"""The choice between the compiled core and the pure Python that does the same work."""

import os
from importlib.util import find_spec
from pathlib import Path

VARIABLE = "ARENA_PURE_PYTHON"


def _obstacle() -> str:
    """Return why the compiled core cannot be used, or nothing if it can."""
    if os.environ.get(VARIABLE, "") not in ("", "0"):
        return f"{VARIABLE} is set"
    spec = find_spec("arena.rules._position")
    if spec is None or spec.origin is None:
        return "the compiled core was not built"
    built = Path(spec.origin)
    if built.with_name("_position.pyx").exists():  # only a checkout has the sources
        sources = built.parents[1].glob("*/*.p[xy][dx]")
        if max(source.stat().st_mtime for source in sources) > built.stat().st_mtime:
            return "the compiled core is older than its sources"
    return ""


WHY_PURE = _obstacle()
COMPILED = not WHY_PURE
"""Whether to import the compiled modules. The build makes all of them or none."""
NAME = "compiled" if COMPILED else "python"
