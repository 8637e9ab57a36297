"""Temporary copies of a local bot's files, as they would arrive on a runner.

Each is deleted when this process ends.
"""

import atexit
import shutil
import tempfile
from pathlib import Path

from arena.common.errors import OverLimit
from arena.programs import archives, bot_files

_made: set[Path] = set()


def of_file(file: Path) -> Path:
    """Return a folder with a source file, or with an archive's files. Raises as `extract` does."""
    bot_files.extract(file, file.name, copy := _new_path())
    return copy


def of_folder(folder: Path, files: list[Path]) -> Path:
    """Return a folder with these files, whose paths are relative to `folder`. Raises OverLimit."""
    files = [path for path in files if (folder / path).is_file()]
    if sum((folder / path).stat().st_size for path in files) > archives.MOST_MB * 2**20:
        raise OverLimit(f"{folder} has more than {archives.MOST_MB} MB, and so needs a bot.toml.")
    copy = _new_path()
    for path in files:
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / path, copy / path)
        (copy / path).chmod(0o755)
    bot_files.repair(copy)
    return copy


def is_copy(folder: Path) -> bool:
    """Return whether this module has made the folder."""
    return folder in _made


def _new_path() -> Path:
    parent = Path(tempfile.mkdtemp(prefix="arena-bot-")).resolve()
    atexit.register(shutil.rmtree, parent, ignore_errors=True)
    _made.add(parent / "bot")
    return parent / "bot"
