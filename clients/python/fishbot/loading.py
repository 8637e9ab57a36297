"""A loader for a bot's file, which also names the bot's version after its code."""

import codecs
import hashlib
import importlib.util
import inspect
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fishbot import own_modules
from fishbot.turn import Choose


class NotABot(Exception):
    """The file is not Python, or has no ordinary function `choose`."""


def load(path: Path) -> tuple[Choose, str]:
    """Return the file's `choose`, and a hash of the file and of those beside it that it imports.

    Raises NotABot. Whatever the file itself raises passes through.
    """
    folder = path.resolve().parent
    spec = importlib.util.spec_from_file_location(_module_name(path), path.resolve())
    if not (spec and spec.loader):
        raise NotABot(f"{path} is not a Python file.")
    own_modules.put_first(folder)
    known = set(sys.modules)
    sys.path.insert(0, str(folder))
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    if (source := path.read_bytes()).startswith(codecs.BOM_UTF16_LE):  # as PowerShell saves it
        exec(compile(source.decode("utf-16"), path.resolve(), "exec"), vars(module))
    else:
        spec.loader.exec_module(module)
    choose: Choose | None = getattr(module, "choose", None)
    if not callable(choose) or inspect.iscoroutinefunction(choose):
        raise NotABot(f"{path} needs an ordinary function `def choose(turn)`.")
    imported = (getattr(sys.modules[name], "__file__", None) for name in set(sys.modules) - known)
    files = {path.resolve(), *map(Path, filter(None, imported))}
    own = [f for f in files if f.is_relative_to(folder) and "site-packages" not in f.parts]
    return choose, _hash(own or [path])


def _module_name(path: Path) -> str:
    """Return the file's own name if that is free, so that `multiprocessing` can import it."""
    taken = path.stem in sys.modules or path.stem in sys.stdlib_module_names
    taken |= (path.resolve().with_suffix("") / "__init__.py").is_file()
    return "__bot__" if taken or "." in path.stem else path.stem


def version_of(choose: Choose) -> str:
    """Return a hash of the file that defines the function, or "" if there is no such file."""
    with suppress(OSError, TypeError):
        return _hash([Path(inspect.getfile(choose))])
    return ""


def _hash(files: Iterable[Path]) -> str:
    contents = sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    # The letter keeps a spreadsheet from reading a label like 1234e567 as a number.
    return "v" + hashlib.sha256(b"\0".join(contents)).hexdigest()[:7]
