"""Stored schedules."""

from collections.abc import Sequence

from arena.common.errors import NotFound
from arena.store import keys
from arena.store.database import Command, Database
from arena.v1.schedules_pb2 import Schedule


def saving(schedule: Schedule) -> list[Command]:
    name, due = schedule.name, schedule.next_run_time.seconds
    index = ("ZADD", keys.SCHEDULES_DUE, due, name) if due else ("ZREM", keys.SCHEDULES_DUE, name)
    return [("HSET", keys.SCHEDULES, name, schedule.SerializeToString()), index]


async def delete(db: Database, name: str) -> None:
    await db.write_all([("HDEL", keys.SCHEDULES, name), ("ZREM", keys.SCHEDULES_DUE, name)])


async def names(db: Database) -> list[str]:
    return sorted(name.decode() for name in await db.read("HKEYS", keys.SCHEDULES))


async def get(db: Database, name: str) -> Schedule:
    for schedule in await several(db, [name.lower()]):
        return schedule
    raise NotFound(f"There is no schedule {name[:40]!r}. See `arena schedule list`.")


async def several(db: Database, names: Sequence[str]) -> list[Schedule]:
    found = await db.read("HMGET", keys.SCHEDULES, *names) if names else []
    return [Schedule.FromString(data) for data in found if data]


async def due(db: Database, now: int) -> list[Schedule]:
    found = await db.read("ZRANGE", keys.SCHEDULES_DUE, "-inf", now, "BYSCORE")
    return await several(db, [name.decode() for name in found])
