"""Stored schedules, with an index of when each is next due."""

from collections.abc import Sequence

from arena.common.errors import NotFound
from arena.store import keys
from arena.store.database import Command, Database
from arena.v1.schedules_pb2 import Schedule


def save_commands(schedule: Schedule) -> list[Command]:
    """Return the writes that add or replace a schedule, and index it by its next run if any."""
    name, due = schedule.name, schedule.next_run_time.seconds
    index = ("ZADD", keys.SCHEDULES_DUE, due, name) if due else ("ZREM", keys.SCHEDULES_DUE, name)
    return [("HSET", keys.SCHEDULES, name, schedule.SerializeToString()), index]


async def delete(db: Database, name: str) -> None:
    """Remove a schedule and its entry in the index. An unknown name is ignored."""
    await db.write_all([("HDEL", keys.SCHEDULES, name), ("ZREM", keys.SCHEDULES_DUE, name)])


async def names(db: Database) -> list[str]:
    """Return the names of all schedules, sorted."""
    return sorted(name.decode() for name in await db.read("HKEYS", keys.SCHEDULES))


async def get(db: Database, name: str) -> Schedule:
    """Return the schedule with this name, in upper or lower case. Raises NotFound."""
    for schedule in await get_many(db, [name.lower()]):
        return schedule
    raise not_found(name)


def not_found(name: str) -> NotFound:
    """Return the error for a schedule that does not exist, or is hidden from the caller."""
    return NotFound(f"There is no schedule {name[:40]!r}. See `arena schedule list`.")


async def get_many(db: Database, names: Sequence[str]) -> list[Schedule]:
    """Return the schedules with these names, skipping any that do not exist."""
    found = await db.read("HMGET", keys.SCHEDULES, *names) if names else []
    return [Schedule.FromString(data) for data in found if data]


async def due(db: Database, now: int) -> list[Schedule]:
    """Return the schedules that are due by `now`, in Unix seconds, the earliest first."""
    found = await db.read("ZRANGE", keys.SCHEDULES_DUE, "-inf", now, "BYSCORE")
    return await get_many(db, [name.decode() for name in found])
