"""A note of the files that a bot has written while it played, which are no part of its version.

A file counts as the bot's if it appeared while the bot ran, and has only changed at such times. A
file that was there before never does, since its author may edit it while the bot runs.
"""

import atexit
import hashlib
import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from arena.programs.bot_files import HEADERS, SOURCES
from arena.system.data_folder import write_secret

Stamps = dict[str, list[int]]
"""The size of each file and the time of its last change, by its path."""

_CLOCK_STEP = 20_000_000  # nanoseconds by which the times of files can lag

_outputs: set[str] = set()


def add_output(file: Path) -> None:
    """Count a file that this process is going to write as written, in whichever bot's folder."""
    _outputs.add(str(file.resolve()))


def not_written(bot: Path, files: Sequence[Path]) -> list[Path]:
    """Return those of the files, by absolute path, that the bot at this path has not written."""
    now = _stamps(files)
    written = _written(bot, now)
    return [file for file in files if now.get(str(file)) != written.get(str(file))]


def note_writes(bot: Path, files: Callable[[], Sequence[Path]]) -> None:
    """Note which of its files the bot writes from now until this process ends."""
    before, since = _stamps(files()), time.time_ns() - _CLOCK_STEP
    _save(bot, {"written": _written(bot, before), "before": before, "since": since})

    @atexit.register  # so that it runs after the exit handlers of a bot in this process
    def finish() -> None:
        with suppress(OSError):  # the folder has gone
            written = _written(bot, _stamps(files()))
            _save(bot, {"written": written} if written else None)


def _written(bot: Path, now: Stamps) -> Stamps:
    """Return the files as the bot left them, also after a run that was killed or still goes on."""
    try:
        note = json.loads(_note(bot).read_bytes())
    except (OSError, ValueError, RuntimeError):
        note = {}
    known, before, written = note.get("written", {}), note.get("before", now), {}
    for file, stamp in now.items():
        is_new = file not in before and stamp[1] >= note.get("since", 0)
        if file in _outputs or (is_new and not file.endswith((*SOURCES, *HEADERS, ".sh", ".toml"))):
            written[file] = stamp
        elif file in known:
            written[file] = known[file] if stamp == before.get(file) else stamp
    return written


def _stamps(files: Sequence[Path]) -> Stamps:
    stamps = {}
    for file in files:
        with suppress(OSError):
            stamps[str(file)] = [(status := file.stat()).st_size, status.st_mtime_ns]
    return stamps


def _note(bot: Path) -> Path:
    name = hashlib.sha256(bytes(bot.resolve())).hexdigest()[:32]
    return platformdirs.user_cache_path("fish-arena", appauthor=False) / "written" / name


def _save(bot: Path, note: dict[str, object] | None) -> None:
    with suppress(OSError, RuntimeError):  # a user may have no home, or one that is read-only
        if note:
            write_secret(_note(bot), json.dumps(note))
        else:
            _note(bot).unlink()
