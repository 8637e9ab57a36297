"""The lease that makes one server the active one, and the checks before taking it."""

import copy
import secrets
import time

from arena.common.errors import WrongState
from arena.store import keys
from arena.store.database import LINEAGE, Database

LEASE_MS = 5000

# An epoch is at least the time in seconds, so it rises even over a Redis that lost its data.
# A server that is refused notes the epoch as `contested`, so that the holder knows of it.
_ACQUIRE = f"""#!lua
local meta, lease = KEYS[1], KEYS[2]
local holder, mine, ms, format, id = unpack(ARGV)
local found, last, contested = unpack(redis.call('HMGET', meta, 'format', 'epoch', 'contested'))
if tonumber(found or 0) > tonumber(format) then return nil end
local current = redis.call('GET', lease)
if current and current:sub(1, #mine) ~= mine then
  if last and last ~= contested then redis.call('HSET', meta, 'contested', last) end
  return nil
end
local epoch = math.max((last or 0) + 1, tonumber(redis.call('TIME')[1]))
redis.call('SET', lease, holder, 'PX', ms)
redis.call('HSET', meta, 'epoch', epoch, 'format', format)
redis.call('HSETNX', meta, 'id', id)
return {{epoch, {LINEAGE}}}
"""
_RENEW = """
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return redis.call('HGET', META, 'contested') == redis.call('HGET', META, 'epoch')
"""


class Lease:
    """One server's handle on the lease, which runs out LEASE_MS after it was last renewed.

    Taking the lease gives `db` a new epoch, which fences off the writes of every earlier holder.
    """

    def __init__(self, database: Database, home: str) -> None:
        """Prepare to take the lease. `home` identifies the data folder that this server locked."""
        self.db = database
        self._holder = f"{home} {secrets.token_hex(8)}"
        # Whoever held the lease from this folder before is dead, so there is no need to wait.
        self._mine = f"{home} "
        self._contested, self._renewed = False, 0.0

    @property
    def has_lapsed(self) -> bool:
        """Return whether a standby may have taken the lease by now, without asking Redis."""
        return self._contested and time.monotonic() - self._renewed > LEASE_MS / 1000

    async def acquire(self) -> bool:
        """Try once to take the lease, and return whether this server got it.

        Raises WrongState if the stored data has a newer format than this version reads.
        """
        await check_format(self.db)
        args = (self._holder, self._mine, LEASE_MS, keys.FORMAT, secrets.token_hex(8))
        self._contested, self._renewed = False, time.monotonic()
        granted = await self.db.write_unfenced(_ACQUIRE, (keys.META, keys.LEASE), args)
        self._mine = self._holder
        if granted:
            self.db.epoch, self.db.lineage = granted
        return bool(granted)

    async def renew(self) -> None:
        """Extend the lease, or raise LeaseLost. One that ran out still counts if nobody took it."""
        asked = time.monotonic()
        contested = await self.db.write(_RENEW, [keys.LEASE], (self._holder, LEASE_MS))
        self._contested, self._renewed = bool(contested), asked

    async def release(self) -> None:
        """Give the lease up, so that a standby need not wait for it to run out."""
        await self.db.write_all([("DEL", keys.LEASE)])

    def start_over(self) -> None:
        """Replace `db` with a copy, before trying for the lease again.

        Code that still holds the old `db` then never gets a later epoch, and so stays fenced off.
        """
        self.db = copy.copy(self.db)


async def check_format(database: Database) -> None:
    """Raise WrongState if the stored data has a newer format than this version reads."""
    found = int(await database.read("HGET", keys.META, "format") or 0)
    if found > keys.FORMAT:
        raise WrongState(
            f"The stored data has format {found}, and this version reads up to {keys.FORMAT}. "
            "Nothing was changed. Upgrade fish-arena."
        )


async def arena_id(database: Database) -> str:
    """Return the random id that the arena got at its first start, and that backups preserve."""
    return str((await database.read("HGET", keys.META, "id")).decode())
