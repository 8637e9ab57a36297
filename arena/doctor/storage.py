"""The checks of Redis: the one that the arena would start, or the one that --redis names."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

from arena.common.errors import ArenaError, WrongState
from arena.doctor.findings import Finding, install, ok, problem, warning
from arena.store import redis_setup
from arena.store.database import Database
from arena.store.lease import check_format
from arena.system import conda, redis_files, redis_program

_ANSWER_SECONDS = 3
_MOST_READ = 16 * 2**20  # bytes of sound-looking logs, which take about a second
_RESTORE = "arena restore BACKUP --data NEW-FOLDER"


def check_own_redis(folder: Path, in_use: bool) -> list[Finding]:
    """Check the program that would open Redis's folder, and its files unless they are in use."""
    try:
        found = [_check_program(redis_files.snapshot(folder))]
        return found if in_use or not redis_files.logs(folder) else [*found, _check_logs(folder)]
    except ArenaError as error:
        return [problem(str(error), _RESTORE)]
    except OSError as error:
        if in_use and isinstance(error, FileNotFoundError):  # Redis has just compacted its files
            return check_own_redis(folder, in_use)
        return [problem(f"{error.filename}: {error.strerror}.", "arena serve --data FOLDER")]


async def check_given_redis(url: str) -> list[Finding]:
    """Check that this Redis answers, lets the arena work and keeps its data. Nothing is written."""
    try:
        async with AsyncExitStack() as stack, asyncio.timeout(_ANSWER_SECONDS):
            stack.push_async_callback((db := Database(url)).close)
            return await _check_setup(db)
    except TimeoutError:
        return [problem("The Redis of --redis does not answer.", "arena serve --redis URL")]
    except ArenaError as error:
        return [problem(str(error), "arena serve --redis URL")]


async def _check_setup(db: Database) -> list[Finding]:
    version = await redis_setup.version(db)
    if obstacles := await redis_setup.obstacles(db):
        return [problem(*obstacle) for obstacle in obstacles]
    try:
        await check_format(db)
    except WrongState as error:
        return [problem(str(error), "pip install --upgrade fish-arena")]
    risks = [warning(*risk) for risk in await redis_setup.risks(db)]
    return risks or [ok(f"Redis {version} answers, and syncs every write to disk.")]


def _check_program(data: redis_files.Snapshot | None) -> Finding:
    if program := redis_program.installed_program(data):
        reads = "It reads the data folder's format, and" if data else "It"
        version = redis_program.version(program)
        return ok(f"{program} is version {version}. {reads} syncs every write to disk.")
    lack, fix = redis_program.lack(data), install(redis_program.package(data))
    if conda.is_reachable():
        return warning(
            f"{lack} The first start fetches one, which needs the network.", "arena serve"
        )
    return problem(f"{lack} None can be fetched, as conda-forge does not answer.", fix)


def _check_logs(folder: Path) -> Finding:
    size = sum(log.stat().st_size for log in redis_files.logs(folder))
    if size > _MOST_READ and redis_files.look_whole(folder):
        return ok("The append-only file ends in a whole write. `arena repair` reads all of it.")
    damage = redis_files.find_damage(folder)
    if damage and not damage.harmless:
        return problem(damage.cause, damage.command)
    return ok("The append-only file can be read.")
