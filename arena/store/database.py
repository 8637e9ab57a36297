"""The connection to Redis: fenced scripts, and its failures as errors that say what to do."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from arena import metrics
from arena.errors import Invalid, LeaseLost, Unavailable
from arena.store import keys

Value = bytes | str | int
Command = Sequence[Value]

# With "#!lua", a full Redis refuses a script before its first write, never halfway.
_FENCE = f"""#!lua
local META = '{keys.META}'
if redis.call('HGET', META, 'epoch') ~= table.remove(ARGV) then
  return redis.error_reply('FENCED the lease is lost')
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
    """Every write is a script that checks the epoch and is safe to run twice."""

    def __init__(self, url: str, epoch: int = 0) -> None:
        try:
            pool = BlockingConnectionPool.from_url(
                url,
                max_connections=16,
                protocol=2,
                socket_timeout=10,
                socket_connect_timeout=3,
                retry=Retry(NoBackoff(), 1),
            )
        except ValueError:
            raise Invalid(
                "--redis takes a URL such as redis://localhost:6379/0 or unix:///path/to/socket."
            ) from None
        self.url, self.epoch = url, epoch
        self.problem: str | None = None
        """The latest failure. Whoever has seen Redis take a write again clears it."""
        self.diagnose: Callable[[], str | None] = lambda: None
        """Knows why Redis is away, if that can be seen from this machine."""
        self._redis = Redis.from_pool(pool)
        self._script = cache(self._redis.register_script)

    async def close(self) -> None:
        await self._redis.aclose()

    async def read(self, *command: Value) -> Any:
        """The reply as Redis gives it, without redis-py's conversions."""
        return (await self.read_all([command]))[0]

    async def read_all(self, commands: Sequence[Command]) -> list[Any]:
        """Several reads in one round trip."""
        pipeline = self._redis.pipeline(transaction=False)
        pipeline.response_callbacks = {}
        for command in commands:
            pipeline.execute_command(*command)
        try:
            return await pipeline.execute()
        except (exceptions.RedisError, OSError) as error:
            raise self._explain(error) from None

    async def run(self, lua: str, names: Sequence[str] = (), args: Sequence[Value] = ()) -> Any:
        """Run a script as it is."""
        try:
            return await self._script(lua)(names, args)
        except (exceptions.RedisError, OSError) as error:
            raise self._explain(error) from None

    async def write(self, lua: str, names: Sequence[str] = (), args: Sequence[Value] = ()) -> Any:
        """Run a script, unless this server has lost the lease."""
        return await self.run(_FENCE + lua, names, [*args, self.epoch])

    async def write_all(self, commands: Sequence[Command], only_if: Sequence[Command] = ()) -> bool:
        """Run commands as one step. Each of `only_if` is a read and then the reply that it must
        give, with 0 for none."""
        args = [word for each in (*only_if, *commands) for word in (len(each), *each)]
        return bool(await self.write(_BATCH, args=[len(only_if), *args]))

    def _explain(self, error: Exception) -> Unavailable:
        if "FENCED" in str(error):
            return LeaseLost("This server is no longer the active one. Try again.")
        metrics.REDIS_ERRORS.inc()
        if isinstance(error, exceptions.OutOfMemoryError):
            self.problem = "Redis is full. Raise its maxmemory; the arena then carries on."
        elif "MISCONF" in str(error):
            self.problem = f"Redis cannot write to its disk, which may be full: {error}"
        elif isinstance(error, exceptions.BusyLoadingError):
            self.problem = "Redis is still loading its data."
        else:
            self.problem = self.diagnose() or f"Redis cannot be used: {error}"
        return Unavailable(self.problem)


def pairs(flat: Sequence[Any]) -> dict[str, bytes]:
    """A hash, from the list that Redis replies with."""
    return {field.decode(): value for field, value in zip(flat[::2], flat[1::2], strict=True)}
