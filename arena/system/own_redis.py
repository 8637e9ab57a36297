"""The Redis that an arena runs for itself: durable, and reachable only by its own user."""

import asyncio
import logging
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import IO

from arena.common.errors import ArenaError
from arena.system import redis_files
from arena.system.children import Child
from arena.system.data_folder import try_lock
from arena.system.redis_program import ENVIRONMENT, find_program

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


@asynccontextmanager
async def own_redis(folder: Path, socket: Path) -> AsyncIterator[Child]:
    """Keep a Redis running for the block, with its files in `folder`, and yield its supervisor.

    Raises ArenaError if the files are damaged, or if no program can read them.
    """
    with await _lock(folder) as lock:
        if not await asyncio.to_thread(redis_files.look_whole, folder):
            await _refuse_damage(folder)
        program = await find_program(redis_files.snapshot(folder))
        command = [program, "--dir", str(folder), "--unixsocket", str(socket)]
        for option, value in _OPTIONS.items():
            command += [f"--{option}", value]
        child = Child("Redis", command, ENVIRONMENT, [lock.fileno()], partial(_full_disk, folder))
        try:
            async with child:
                yield child
        except ArenaError as error:
            if child.failure:
                await _refuse_damage(folder)
                if re.search("RDB|base.rdb", str(error)):
                    advice = f"Redis cannot load its snapshot. {redis_files.RESTORE_ADVICE}"
                    raise ArenaError(f"{error}\n{advice}") from None
            raise


async def _refuse_damage(folder: Path) -> None:
    """Raise ArenaError, with the command that repairs it, for damage that Redis cannot mend."""
    if damage := await asyncio.to_thread(redis_files.find_damage, folder):
        if not damage.harmless:
            raise ArenaError(str(damage)) from None
        log.warning("Redis stopped during its last write, which never counted and is dropped.")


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
