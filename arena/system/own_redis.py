"""The Redis that an arena runs for itself: durable, and reachable only by its own user."""

import asyncio
import logging
import re
import shutil
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import IO

from arena.common.errors import ArenaError, Unavailable
from arena.system import conda
from arena.system.children import Child
from arena.system.data_folder import try_lock

log = logging.getLogger(__name__)

_OPTIONS = {
    "port": "0",
    "unixsocketperm": "600",
    "appendonly": "yes",
    "appendfsync": "always",
    "maxmemory-policy": "noeviction",
    "save": "",
    "loglevel": "warning",
}


async def find_program() -> str:
    """Find or fetch a Redis or Valkey 7 or later, and return its path. Raises ArenaError."""
    for name in ("redis-server", "valkey-server"):
        if (path := shutil.which(name)) and _major_version(path) >= 7:
            return path
    if cached := conda.cached("redis-server", "redis-server"):
        return str(cached)
    log.warning("This machine has no Redis 7 or later. Fetching one from conda-forge, once.")
    try:
        return str(await conda.fetch("redis-server", ">=7", "redis-server"))
    except Unavailable as error:
        raise ArenaError(
            f"There is no redis-server 7 or later on PATH, and fetching one failed ({error}).\n"
            "Install it with `apt install redis-server` or `brew install redis`, "
            "or name a running one with --redis URL."
        ) from None


def _major_version(program: str) -> int:
    try:
        output = subprocess.run([program, "--version"], capture_output=True, check=False).stdout
    except OSError:
        return 0
    match = re.search(rb"v=(\d+)\.", output)
    return int(match[1]) if match else 0


@asynccontextmanager
async def own_redis(folder: Path, socket: Path) -> AsyncIterator[Child]:
    """Keep a Redis running for the block, with its files in `folder`, and yield its supervisor."""
    command = [await find_program(), "--dir", str(folder), "--unixsocket", str(socket)]
    for option, value in _OPTIONS.items():
        command += [f"--{option}", value]
    with await _lock(folder) as lock:
        # Some builds of Redis refuse to start under a locale that is not installed.
        env, diagnose = {"LC_ALL": "C"}, partial(_full_disk, folder)
        async with Child("Redis", command, env, [lock.fileno()], diagnose) as child:
            yield child


def _full_disk(folder: Path) -> str | None:
    """Return a message if the disk is full, since Redis then exits, often without saying why."""
    if folder.exists() and shutil.disk_usage(folder).free < 2**20:
        return f"The disk that holds {folder} is full. Free some space; the arena then carries on."
    return None


async def _lock(folder: Path) -> IO[bytes]:
    """Wait for the folder's lock. Redis inherits it, so that two never write the same files."""
    for _ in range(300):
        if lock := try_lock(folder / "lock"):
            return lock
        await asyncio.sleep(0.1)
    raise ArenaError(f"An earlier Redis is still running in {folder}. Stop it first.")
