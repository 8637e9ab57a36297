"""The choice of a Redis or Valkey program that can read a folder's data."""

import logging
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from arena.common.errors import ArenaError, Unavailable
from arena.system import conda
from arena.system.children import spawn
from arena.system.redis_files import Snapshot

log = logging.getLogger(__name__)

# Some builds of Redis refuse to start under a locale that is not installed.
ENVIRONMENT = {"LC_ALL": "C"}

_NAMES = ("redis-server", "valkey-server")  # each is a package on conda-forge too
_EMPTY_SNAPSHOT = b"\xff" + bytes(8)  # the end mark, and a checksum that is not checked


async def find_program(data: Snapshot | None = None) -> str:
    """Find or fetch a Redis or Valkey 7 or later that can read `data`, and return its path.

    Raises ArenaError.
    """
    if program := installed_program(data):
        return program
    log.warning("%s Fetching one from conda-forge, once.", lack(data))
    try:
        program = str(await conda.fetch(package(data), ">=7", package(data)))
        if data and not _can_read(program, data):
            raise Unavailable(f"conda-forge has only {version(program)}")
    except Unavailable as error:
        raise ArenaError(
            f"{lack(data)} Fetching one failed ({error}).\n"
            f"Install it with `apt install {package(data)}` or "
            f"`brew install {package(data).removesuffix('-server')}`, "
            "or name a running one with --redis URL."
        ) from None
    return program


def installed_program(data: Snapshot | None) -> str | None:
    """Return the first program on PATH or in the cache that can read `data`, or None."""
    recent = (path for path in _candidates() if int(version(path).partition(".")[0]) >= 7)
    return next((path for path in recent if not data or _can_read(path, data)), None)


def lack(data: Snapshot | None) -> str:
    """Return a sentence about the program that is needed, for a machine that has none."""
    if not data:
        return "This machine has no Redis 7 or later."
    return (
        f"The data folder was written by {data.product} {data.version}, and no program on this "
        "machine can read it. It needs that version or a later one."
    )


def package(data: Snapshot | None) -> str:
    """Return the name of the package, and of its program, whose latest version can read `data`."""
    return "valkey-server" if data and data.format.startswith(b"VALKEY") else "redis-server"


def version(program: str) -> str:
    """Return a program's version, such as "7.0.15", or "0" if it gives none."""
    try:
        output = subprocess.run([program, "--version"], capture_output=True, check=False).stdout
    except OSError:
        return "0"
    match = re.search(rb"v=(\d[\d.]*)", output)
    return match[1].decode() if match else "0"


def _candidates() -> Iterator[str]:
    on_path = [shutil.which(name, path=folder) for name in _NAMES for folder in os.get_exec_path()]
    cached = [conda.cached(name, name) for name in _NAMES]
    yield from map(str, filter(None, [*on_path, *cached]))


def _can_read(program: str, data: Snapshot) -> bool:
    """Return whether the program starts on an empty snapshot of the same format.

    Version numbers cannot tell, since Redis and Valkey each count formats in their own way.
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "dump.rdb").write_bytes(data.format + _EMPTY_SNAPSHOT)
        command = [str(Path(program).absolute()), "--port", "0", "--unixsocket", "socket"]
        env = os.environ | ENVIRONMENT
        with spawn(command, cwd=folder, env=env, stdout=subprocess.PIPE) as process:
            try:
                return any(b"ready to accept" in line.lower() for line in process.stdout or ())
            finally:
                process.kill()
