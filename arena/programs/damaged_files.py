"""The files of a bot that arrived damaged, which its own errors would never show to be so."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from arena.programs.bot_files import head

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def notes(folder: Path, files: Iterable[Path]) -> list[str]:
    """Return a sentence with the remedy for each kind of damage among the folder's files.

    The paths of `files` are relative to the folder.
    """
    real = [path for path in files if not (folder / path).is_symlink()]
    found = []
    if pointers := [path for path in real if _is_pointer(folder / path)]:
        found.append(
            f"{_named(pointers)} is only a Git LFS pointer, without the data. Run "
            "`git lfs pull` in a clone, and use that folder instead of a downloaded zip."
        )
    if garbled := [path for path in real if _is_garbled(str(path))]:
        found.append(
            f"The name {_named(garbled)} is garbled, because its zip did not store names "
            "in Unicode. Submit the folder itself, or give the file a name in ASCII."
        )
    return found


def _is_pointer(file: Path) -> bool:
    with suppress(OSError):
        return head(file, 64).startswith(_LFS_POINTER)
    return False


def _is_garbled(name: str) -> bool:
    """Return whether a name looks like another code page's, read in the zip format's own."""
    with suppress(UnicodeError):  # two signs in a row that are no Latin letters
        return bool(re.search(rb"[\xa8-\xff]{2}", name.encode("cp437")))
    return False


def _named(paths: list[Path]) -> str:
    more = f" (like {len(paths) - 1} more)" if paths[1:] else ""
    return f"{str(paths[0])[:100]!r}{more}"
