"""The rule for what no bot needs in an upload, and the packing of a folder without it.

The server applies the same rule to archives, so that a folder and its zip are the same version.
"""

import os
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

MOST_FILES = 10_000
_CLUTTER = {
    *(".git", ".hg", ".svn", ".idea", ".vscode", ".env", ".cache", ".gradle", ".tox"),
    *("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"),
    *("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"),
}
# A folder that holds one of these is a virtual environment or a cache.
_CLUTTER_MARKS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}


def is_clutter(name: str) -> bool:
    """Return whether a file or folder with this name is left out, wherever it lies."""
    return name in _CLUTTER or name.startswith("._")


def marks_clutter(name: str) -> bool:
    """Return whether the folder that holds this name is left out, unless it is the bot's own."""
    return name in _CLUTTER_MARKS


def wanted_files(folder: Path) -> Iterator[Path]:
    """Yield the files and links that are not clutter, relative to the folder."""

    def complain(error: OSError) -> None:
        raise error

    for top, folders, files in os.walk(folder, onerror=complain):
        here = Path(top)
        if here != folder and any(map(marks_clutter, folders + files)):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        for path in (here / name for name in sorted(files + folders) if not is_clutter(name)):
            if path.is_symlink() or path.is_file():
                yield path.relative_to(folder)


def pack(files: dict[Path, Path], into: IO[bytes]) -> None:
    """Write a tar.gz of the files, each under the name that is its key."""
    with tarfile.open(fileobj=into, mode="w:gz", compresslevel=3) as archive:
        for name, path in files.items():
            archive.add(path, name.as_posix(), recursive=False)
