"""The files of the arena's own Redis: which program wrote them, and where they are damaged.

Redis keeps a snapshot, and then logs each later write to an append-only file (AOF). The logs are
read here and not by `redis-check-aof`, which cannot say what a repair would lose, and which in
Valkey 9 takes a sound snapshot for a damaged log.
"""

import mmap
import os
import re
import shlex
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from arena.common.errors import ArenaError

_SNAPSHOT = re.compile(rb"(REDIS\d{4}|VALKEY\d{3})\xfa.(redis|valkey)-ver.([\d.]+)", re.S)
_COMMAND = re.compile(rb"\*([1-9]\d{0,9})\r\n")
_ARGUMENT = re.compile(rb"\$(\d{1,10})\r\n")
_LONG_ARGUMENT = re.compile(rb"\$(\d{3,20})\r\n")
_CUT_SHORT = re.compile(rb"([*$]\d*\r?)?\Z")
_BEGIN, _END = b"*1\r\n$5\r\nMULTI\r\n", b"*1\r\n$4\r\nEXEC\r\n"
RESTORE_ADVICE = "Put back a copy of the data folder, or load a backup with `arena restore`."


@dataclass(frozen=True, slots=True)
class Snapshot:
    """What the start of a snapshot says about the program that wrote it."""

    format: bytes
    """Its first nine bytes, such as REDIS0014 or VALKEY080."""
    product: str
    version: str


@dataclass(frozen=True, slots=True)
class Damage:
    """The place in a log from which Redis can read no further."""

    log: Path
    offset: int
    """Where the last whole write before the damage ends."""
    later_writes: int
    """How many finished writes can still be seen after that. A repair loses them."""
    harmless: bool
    """Whether the last write is merely unfinished, which Redis mends by itself."""

    @property
    def cause(self) -> str:
        """Return what is damaged, and what a repair would lose."""
        if self.later_writes:
            return (
                f"Redis's append-only file {self.log} is damaged at byte {self.offset:,}. "
                f"A repair loses all that was stored after that: at least {self.later_writes:,} "
                "of its writes, which may be results. A recent backup may lose less."
            )
        return (
            f"Redis's append-only file {self.log} ends in "
            f"{self.log.stat().st_size - self.offset:,} bytes that hold no whole write, "
            "as a power cut can leave it. All that comes before them can be read."
        )

    @property
    def command(self) -> str:
        """Return the shell command that repairs it."""
        consent = ["--drop-later-writes"] if self.later_writes else []
        return shlex.join(["arena", "repair", "--data", str(self.log.parents[2]), *consent])

    def __str__(self) -> str:
        return f"{self.cause}\nThis repairs it, and keeps a copy:\n  {self.command}"


def snapshot(folder: Path) -> Snapshot | None:
    """Return the maker of the folder's snapshot, or None if that is unknown. Raises ArenaError."""
    for path in _listed(folder, "b"):
        with path.open("rb") as file:
            if found := _SNAPSHOT.match(file.read(64)):
                return Snapshot(found[1], found[2].decode().title(), found[3].decode())
    return None


def logs(folder: Path) -> list[Path]:
    """Return the folder's append-only files, oldest first. Raises ArenaError if one is missing."""
    return _listed(folder, "i")


def look_whole(folder: Path) -> bool:
    """Return whether Redis can be trusted to load all of the logs, or else to refuse them.

    Redis takes a damaged length that leads beyond the file for an unfinished last write, and drops
    all that follows. This rules that out in a small part of the time that `find_damage` takes.
    """
    for path in logs(folder):
        if size := path.stat().st_size:
            with _mapped(path) as data:
                if data[-len(_END) :] != _END or _furthest_value(data) > size:
                    return False
    return True


def find_damage(folder: Path) -> Damage | None:
    """Read the folder's logs, and return the first damage or None. Raises ArenaError."""
    paths = logs(folder)
    for index, path in enumerate(paths):
        if size := path.stat().st_size:
            with _mapped(path) as data:
                whole, ran_out = _read_writes(data)
            if whole < size:
                rest = paths[index + 1 :]
                later = _count_writes(path, whole) + sum(_count_writes(each, 0) for each in rest)
                return Damage(path, whole, later, ran_out and not (later or rest))
    return None


def repair(folder: Path, damage: Damage) -> Path:
    """Copy the folder, cut its logs off at the damage, and return the copy. Redis must not run."""
    copy = folder.with_name(f"{folder.name}-before-repair-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}")
    try:
        shutil.copytree(folder, copy, copy_function=_copy_to_disk)
    except OSError as error:
        shutil.rmtree(copy, ignore_errors=True)
        raise ArenaError(f"Nothing was changed, as no copy could be made: {error}") from None
    paths = logs(folder)
    for later in paths[paths.index(damage.log) + 1 :]:
        os.truncate(later, 0)
    os.truncate(damage.log, damage.offset)
    return copy


def _listed(folder: Path, kind: str) -> list[Path]:
    """Return the files of one type that Redis's manifest lists."""
    manifest = folder / "appendonlydir/appendonly.aof.manifest"
    if not manifest.exists():
        # Redis would take the folder for a new one, and write over what it holds.
        if any(log.stat().st_size for log in manifest.parent.glob("*.incr.aof")):
            raise ArenaError(f"Redis's file {manifest} is missing. {RESTORE_ADVICE}")
        return []
    entries = re.findall(r"(?m)^file (\S+) seq \d+ type (\w)", manifest.read_text("latin-1"))
    if not entries:
        raise ArenaError(f"Redis's file {manifest} is damaged. {RESTORE_ADVICE}")
    paths = [manifest.with_name(name) for name, its_kind in entries if its_kind == kind]
    for path in paths:
        if not path.exists():
            raise ArenaError(f"Redis's file {path} is missing. {RESTORE_ADVICE}")
    return paths


def _mapped(log: Path) -> mmap.mmap:
    with log.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _furthest_value(data: mmap.mmap) -> int:
    """Return how far the log's lengths lead. A short one can lead beyond it only near its end."""
    lengths = chain(_LONG_ARGUMENT.finditer(data), _ARGUMENT.finditer(data, len(data) - 120))
    return max(length.end() + int(length[1]) + 2 for length in lengths)


def _read_writes(data: mmap.mmap) -> tuple[int, bool]:
    """Return where a log's whole writes end, and whether reading stopped only for lack of bytes.

    A write is one command, or all the commands from a MULTI to its EXEC.
    """
    whole, at, in_transaction = 0, 0, False
    while command := _COMMAND.match(data, at):
        at = command.end()
        for _ in range(int(command[1])):
            if not (argument := _ARGUMENT.match(data, at)):
                return whole, bool(_CUT_SHORT.match(data, at))
            at = argument.end() + int(argument[1]) + 2
            if data[at - 2 : at] != b"\r\n":
                return whole, at > len(data)
        if command[1] == b"1":
            in_transaction = data[command.start() : at] == _BEGIN
        if not in_transaction:
            whole = at
    return whole, bool(_CUT_SHORT.match(data, at))


def _count_writes(log: Path, start: int) -> int:
    """Return how many transactions end after `start`. Each of the arena's changes is one."""
    with log.open("rb") as file:
        file.seek(start)
        return file.read().count(_END)


def _copy_to_disk(source: str, target: str) -> None:
    with Path(shutil.copy2(source, target)).open("rb") as file:
        os.fsync(file)
