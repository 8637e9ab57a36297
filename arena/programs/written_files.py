"""A note of the files that a bot has written while it played, which are no part of its version.

A file counts as the bot's if it appeared while the bot ran, and has only changed at such times. A
file that was there before never does, since its author may edit it while the bot runs.
"""

import atexit
import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from arena.system.data_folder import write_secret

_SOURCES = (".c", ".cc", ".cpp", ".h", ".hpp", ".go", ".java", ".js", ".mjs", ".py", ".rs", ".sh")

Stamps = dict[str, str]
"""The size and time of change of each file, by its path."""


def not_written(bot: Path, files: Sequence[Path]) -> list[Path]:
    """Return those of the files that the bot at this path has not written itself."""
    now = _stamps(files)
    written = _written(bot, now)
    return [file for file in files if now.get(str(file)) != written.get(str(file))]


def note_writes(bot: Path, files: Callable[[], Sequence[Path]]) -> None:
    """Note which of its files the bot writes from now until this process ends."""
    before = _stamps(files())
    _save(bot, {"written": _written(bot, before), "running since": before})

    @atexit.register  # so that it runs after the exit handlers of a bot in this process
    def finish() -> None:
        written = _written(bot, _stamps(files()))
        _save(bot, {"written": written} if written else None)


def _written(bot: Path, now: Stamps) -> Stamps:
    """Return the files as the bot left them, also after a run that was killed or still goes on."""
    try:
        note = json.loads(_note(bot).read_bytes())
    except (OSError, ValueError, RuntimeError):
        return {}
    written, before = note["written"], note.get("running since", now)
    return {
        file: written[file] if stamp == before.get(file) else stamp
        for file, stamp in now.items()
        if (file in written or file not in before) and not file.endswith(_SOURCES)
    }


def _stamps(files: Sequence[Path]) -> Stamps:
    stamps = {}
    for file in files:
        with suppress(OSError):
            stamps[str(file)] = f"{(status := file.stat()).st_size} {status.st_mtime_ns}"
    return stamps


def _note(bot: Path) -> Path:
    name = hashlib.sha256(bytes(bot.resolve())).hexdigest()[:32]
    return platformdirs.user_cache_path("fish-arena", appauthor=False) / "written" / name


def _save(bot: Path, note: dict[str, Stamps] | None) -> None:
    with suppress(OSError, RuntimeError):  # a user may have no home, or one that is read-only
        if note:
            write_secret(_note(bot), json.dumps(note))
        else:
            _note(bot).unlink()
