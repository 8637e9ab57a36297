"""A bot's folder as one archive, without what no bot needs."""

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
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")  # a folder that holds one of these


def is_clutter(name: str) -> bool:
    return name in _CLUTTER or name.startswith("._")


def wanted_files(folder: Path) -> Iterator[Path]:
    """Files and links, relative to the folder. Virtual environments and caches are left out."""

    def complain(error: OSError) -> None:
        raise error

    for top, folders, files in os.walk(folder, onerror=complain):
        here = Path(top)
        if here != folder and {*ENVIRONMENT_MARKS, "CACHEDIR.TAG"} & {*folders, *files}:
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
