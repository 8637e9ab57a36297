"""Imports of a bot's own modules whose names the process has already given to others.

Under plain Python, a bot's `arena.py` or `queue.py` comes first. Here the SDK has loaded modules
of those names and still needs them, so only the bot's own files are shown the bot's.
"""

import builtins
import importlib
import pkgutil
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

_numbers = count(1)


def put_first(folder: Path) -> None:
    """Make the files in the folder import its modules rather than loaded ones of the same names.

    A name that such a module lacks comes from the loaded one, as it does for a bot that keeps an
    opponent in `random.py` and also calls `random.choice`.
    """
    names = {module.name for module in pkgutil.iter_modules([str(folder)])}
    names |= {file.parent.name for file in folder.glob("*/*.py")}
    if not (clashes := {name for name in names if _is_anothers(name, folder)}):
        return
    spec = ModuleSpec(f"__bot{next(_numbers)}__", None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules[spec.name] = module_from_spec(spec)
    usual = builtins.__import__

    def own_first(
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top, *below = name.split(".")
        if level or top not in clashes or not is_own((globals or {}).get("__file__"), folder):
            return usual(name, globals, locals, fromlist or (), level)
        if below and not PathFinder.find_spec(below[0], [str(folder / top)]):
            return usual(name, globals, locals, fromlist or (), level)
        module = importlib.import_module(f"{spec.name}.{top}")
        vars(module).setdefault("__getattr__", partial(_borrow, sys.modules[top], folder / top))
        found = usual(f"{spec.name}.{name}", globals, locals, fromlist or (), 0)
        return found if fromlist else module

    builtins.__import__ = own_first


def is_own(file: str | None, folder: Path) -> bool:
    """Return whether a module's file lies in the bot's folder, and is not an installed package."""
    path = Path(file or "")
    return path.is_relative_to(folder) and "site-packages" not in path.relative_to(folder).parts


def _is_anothers(name: str, folder: Path) -> bool:
    """Return whether a module of that name was loaded from elsewhere, and is not built in."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    return bool(spec and spec.origin not in ("built-in", "frozen") and name != "__main__") and (
        not is_own(spec and spec.origin, folder)
    )


def _borrow(other: ModuleType, own: Path, name: str) -> object:
    """Return the other module's attribute, unless it is a submodule that `own` has too."""
    if name.startswith("__") or PathFinder.find_spec(name, [str(own)]):
        raise AttributeError(name)
    return getattr(other, name)
