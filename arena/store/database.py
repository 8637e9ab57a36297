"""The connection to Redis, which fences every write and turns failures into helpful errors."""

from collections.abc import Callable, Sequence
from typing import Any

from redis import exceptions

from arena.common import metrics
from arena.common.changes import begin_change, take_audit_entry
from arena.common.errors import LeaseLost, Unavailable
from arena.store import keys
from arena.store.location import Location
from arena.store.redis_connection import Command as Command
from arena.store.redis_connection import Link
from arena.store.redis_connection import Value as Value

_REPLICA_MS = 1000
_MOST_AUDIT_ENTRIES = 100_000

# Whose data this Redis took over when it was promoted. Every failover changes it.
LINEAGE = "(redis.call('INFO', 'replication'):match('master_replid2:(%x+)') or '')"

# With "#!lua", a full Redis refuses a script before its first write, never halfway.
# A promoted replica may lack the latest writes, even the epoch, so the epoch alone is no fence.
# The HSET gives WAIT something to wait for when a script that is run again finds its work done.
_FENCE = f"""#!lua
local META = '{keys.META}'
do
  local entry, time = table.remove(ARGV), table.remove(ARGV)
  local lineage, epoch = table.remove(ARGV), table.remove(ARGV)
  if {LINEAGE} ~= lineage then return redis.error_reply('FAILOVER since the lease') end
  if redis.call('HGET', META, 'epoch') ~= epoch then return redis.error_reply('FENCED off') end
  redis.call('HSET', META, 'epoch', epoch)
  if entry ~= '' then
    redis.call('ZADD', '{keys.AUDIT}', time, entry)
    redis.call('ZREMRANGEBYRANK', '{keys.AUDIT}', 0, -{_MOST_AUDIT_ENTRIES + 1})
  end
end
"""
_BATCH = """
local i = 2
for n = 1, math.huge do
  if i > #ARGV then return 1 end
  local last = i + ARGV[i]
  if n > tonumber(ARGV[1]) then
    redis.call(unpack(ARGV, i + 1, last))
  elseif tostring(redis.call(unpack(ARGV, i + 1, last - 1)) or 0) ~= ARGV[last] then
    return 0
  end
  i = last + 1
end
"""


class Database:
    """A connection to Redis on which only the active server can write.

    Every write is a script that is safe to run twice. It is fenced: it raises LeaseLost unless
    `epoch` is still that of the latest lease. Any other failure raises Unavailable.
    """

    def __init__(self, url: str, epoch: int = 0) -> None:
        self.epoch = epoch
        self.lineage: bytes | None = None
        """The LINEAGE of the Redis that gave the epoch, or else of the first one contacted."""
        self.problem: str | None = None
        """The latest failure. Whoever has seen Redis take a write again clears it."""
        self.diagnose: Callable[[], str | None] = lambda: None
        """Returns why Redis is away, if that can be seen from this machine."""
        self._link = Link(Location.parse(url))

    @property
    def url(self) -> str:
        """Return the direct URL of the Redis in use, even if Sentinels named it. Keep it secret."""
        return self._link.location.url

    @property
    def replicas(self) -> int:
        """Return how many replicas must have a write before it counts as done."""
        return self._link.location.replicas

    async def close(self) -> None:
        """Close the connections to Redis and to its Sentinels."""
        await self._link.close()

    async def read(self, *command: Value) -> Any:
        """Run one command and return Redis's raw reply, without redis-py's conversions."""
        return (await self.read_all([command]))[0]

    async def read_all(self, commands: Sequence[Command]) -> list[Any]:
        """Run several reads in one round trip, and return their replies in order."""
        await self._note_lineage()
        return await self._send(commands)

    async def read_hash(self, key: str, fields_a_step: int = 1000) -> dict[str, bytes]:
        """Return a large hash, which is read in steps so that Redis serves others meanwhile."""
        found, place = {}, None
        while place != b"0":
            place, some = await self.read("HSCAN", key, place or 0, "COUNT", fields_a_step)
            found.update(pairs(some))
        return found

    async def find_keys(self, pattern: str) -> set[str]:
        """Return the keys that match a glob, which are also found in steps."""
        found, place = set[str](), None
        while place != b"0":
            place, some = await self.read("SCAN", place or 0, "MATCH", pattern, "COUNT", 1000)
            found.update(key.decode() for key in some)
        return found

    async def run(self, lua: str, names: Sequence[str] = (), args: Sequence[Value] = ()) -> Any:
        """Run a Lua script that only reads, with `names` as its KEYS, and return its reply."""
        return await self.read("EVAL", lua, len(names), *names, *args)

    async def write(self, lua: str, names: Sequence[str] = (), args: Sequence[Value] = ()) -> Any:
        """Run a Lua script behind the fence, and return its reply. Raises LeaseLost.

        The first write of a call by the staff also stores that call's entry in the audit log.
        """
        fence = self.epoch, await self._note_lineage(), *take_audit_entry()
        return await self.write_unfenced(_FENCE + lua, names, [*args, *fence])

    async def write_unfenced(self, lua: str, names: Sequence[str], args: Sequence[Value]) -> Any:
        """Run a Lua script with no fence, and return its reply once enough replicas have it."""
        begin_change()
        wait = [("WAIT", self.replicas, _REPLICA_MS)] if self.replicas else []
        reply, *copies = await self._send([("EVAL", lua, len(names), *names, *args), *wait])
        if copies and copies[0] < self.replicas:
            raise self._failure(
                f"{copies[0]} replicas of Redis take its writes, and --redis asks for "
                f"{self.replicas}. Bring one back; the arena then carries on."
            )
        return reply

    async def write_all(self, commands: Sequence[Command], only_if: Sequence[Command] = ()) -> bool:
        """Run commands as one fenced step, and return whether they ran.

        They run only if every condition in `only_if` holds. A condition is a read command followed
        by the reply that it must give, with 0 standing for no value.
        """
        args = [word for each in (*only_if, *commands) for word in (len(each), *each)]
        return bool(await self.write(_BATCH, args=[len(only_if), *args]))

    async def _note_lineage(self) -> bytes:
        if self.lineage is None:
            [self.lineage] = await self._send([("EVAL", f"return {LINEAGE}", 0)])
        return self.lineage

    async def _send(self, commands: Sequence[Command]) -> list[Any]:
        try:
            return await self._link.send(commands)
        except (exceptions.RedisError, OSError) as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> Unavailable:
        text = str(error).partition(", with args")[0]  # those of AUTH are the password
        if text.startswith("FENCED"):
            return LeaseLost("This server is no longer the active one.")
        if text.startswith("FAILOVER"):
            return LeaseLost("Redis has failed over, so the arena is loaded from it again.")
        if isinstance(error, exceptions.OutOfMemoryError):
            return self._failure("Redis is full. Raise its maxmemory; the arena then carries on.")
        if "MISCONF" in text:
            return self._failure(f"Redis cannot write to its disk, which may be full: {text}")
        if isinstance(error, exceptions.BusyLoadingError):
            return self._failure("Redis is still loading its data.")
        if isinstance(error, exceptions.AuthenticationError):
            return self._failure("Redis refuses the login. Check the password in its URL.")
        if isinstance(error, exceptions.ReadOnlyError):
            return self._failure("This Redis is a replica, and the arena needs the master.")
        return self._failure(self.diagnose() or f"Redis cannot be used: {text.rstrip('.')}.")

    def _failure(self, problem: str) -> Unavailable:
        """Count and remember a failure, and return the error to raise for it."""
        metrics.REDIS_ERRORS.inc()
        self.problem = problem
        return Unavailable(problem)


def pairs(flat: Sequence[Any]) -> dict[str, bytes]:
    """Convert the flat list of fields and values that Redis gives for a hash to a dict."""
    return {field.decode(): value for field, value in zip(flat[::2], flat[1::2], strict=True)}
