"""The lease that makes one server the active one, and the checks before taking it."""

import secrets

from arena.errors import Unavailable, WrongState
from arena.store import keys
from arena.store.database import Database, pairs

LEASE_MS = 5000

# An epoch is at least the time in seconds, so it rises even over a Redis that lost its data.
_ACQUIRE = """#!lua
local meta, lease = KEYS[1], KEYS[2]
local holder, mine, ms, format, id = unpack(ARGV)
if tonumber(redis.call('HGET', meta, 'format') or 0) > tonumber(format) then return 0 end
local current = redis.call('GET', lease)
if current and current:sub(1, #mine) ~= mine then return 0 end
local now = tonumber(redis.call('TIME')[1])
local epoch = math.max((redis.call('HGET', meta, 'epoch') or 0) + 1, now)
redis.call('SET', lease, holder, 'PX', ms)
redis.call('HSET', meta, 'epoch', epoch, 'format', format)
redis.call('HSETNX', meta, 'id', id)
return epoch
"""


class Lease:
    def __init__(self, database: Database, home: str) -> None:
        """`home` stands for a data folder that this server has locked."""
        self._db = database
        self._holder = f"{home} {secrets.token_hex(8)}"
        # Whoever held the lease from this folder before is dead, so there is no need to wait.
        self._mine = f"{home} "

    async def acquire(self) -> bool:
        await self._check_format()
        args = (self._holder, self._mine, LEASE_MS, keys.FORMAT, secrets.token_hex(8))
        self._db.epoch = await self._db.run(_ACQUIRE, (keys.META, keys.LEASE), args)
        self._mine = self._holder
        return bool(self._db.epoch)

    async def renew(self) -> None:
        """Raises LeaseLost. A lease that ran out while nobody took it is still this server's."""
        await self._db.write_all([("SET", keys.LEASE, self._holder, "PX", LEASE_MS)])

    async def release(self) -> None:
        await self._db.write_all([("DEL", keys.LEASE)])

    async def _check_format(self) -> None:
        found = int(await self._db.read("HGET", keys.META, "format") or 0)
        if found > keys.FORMAT:
            raise WrongState(
                f"The stored data has format {found}, and this version reads up to {keys.FORMAT}. "
                "Nothing was changed. Upgrade fish-arena."
            )


async def arena_id(database: Database) -> str:
    return str((await database.read("HGET", keys.META, "id")).decode())


async def risks(database: Database) -> list[str]:
    """What could be lost with this Redis as it is set up. Refuses one that is too old."""
    info = (await database.read("INFO", "server")).decode()
    version = info.partition("redis_version:")[2].split()[0]
    if int(version.split(".")[0]) < 7:
        raise WrongState(f"This Redis is version {version}. The arena needs 7 or later.")
    try:
        names = ("appendonly", "appendfsync", "maxmemory-policy")
        config = pairs(await database.read("CONFIG", "GET", *names))
    except Unavailable:
        return ["Redis does not show its settings, so it is unknown what a crash of it would lose."]
    found = []
    if config.get("appendonly") != b"yes":
        found.append("Redis has appendonly off: if it stops, all since its last snapshot is lost.")
    elif config.get("appendfsync") != b"always":
        found.append("Redis lacks appendfsync always: a power cut can lose the latest results.")
    if config.get("maxmemory-policy") != b"noeviction":
        found.append("Redis lacks maxmemory-policy noeviction: when full, it can drop any data.")
    return found
