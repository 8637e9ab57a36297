"""The low-level connection to Redis, which follows the master through a failover."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from redis import exceptions
from redis.asyncio import Redis

from arena.store.location import Address, Location, connect
from arena.store.redis_sentinel import Sentinels

log = logging.getLogger(__name__)

Value = bytes | str | int
Command = Sequence[Value]

_REPLY_TIME = 10
_ASK_EVERY = 0.5


class Link:
    """Sends commands to one Redis, or to whichever Redis the Sentinels name as the master."""

    def __init__(self, location: Location) -> None:
        self.location = self._given = location
        """Where Redis is. With Sentinels, this becomes the master's own location on first use."""
        self._sentinels = Sentinels(location) if location.sentinels else None
        self._master: Address | None = None
        self._redis = connect(location.server)
        self._following: asyncio.Task[None] | None = None
        self._under_way: set[asyncio.Timeout] = set()

    async def send(self, commands: Sequence[Command]) -> list[Any]:
        """Send commands in one round trip, and return the replies as Redis gives them.

        Raises RedisError or OSError.
        """
        if self._sentinels and not self._following:
            await self._move_to(await self._sentinels.master())
            self._following = self._following or asyncio.create_task(self._follow(self._sentinels))
        redis = self._redis
        pipeline = redis.pipeline(transaction=False)
        pipeline.response_callbacks = {}
        for command in commands:
            pipeline.execute_command(*command)
        try:
            async with asyncio.timeout(_REPLY_TIME) as limit:
                self._under_way.add(limit)
                # Raised by redis-py, an error would quote the command's data.
                replies = await pipeline.execute(raise_on_error=False)
        except TimeoutError:
            why = "it does not answer" if redis is self._redis else "its master has just changed"
            raise exceptions.TimeoutError(why) from None
        finally:
            self._under_way.discard(limit)
        if error := next((reply for reply in replies if isinstance(reply, Exception)), None):
            if isinstance(error, exceptions.ReadOnlyError):  # its name may now lead to another
                await redis.connection_pool.disconnect(inuse_connections=False)
            raise error
        return replies

    async def close(self) -> None:
        """Stop following the Sentinels, and close every connection."""
        if self._following:
            self._following.cancel()
        if self._sentinels:
            await self._sentinels.close()
        await _close(self._redis)

    async def _follow(self, sentinels: Sentinels) -> None:
        while True:
            await asyncio.sleep(_ASK_EVERY)
            await self._move_to(await sentinels.master())

    async def _move_to(self, master: Address) -> None:
        if master == self._master:
            return
        log.info("Sentinel names the master", extra={"master": "{}:{}".format(*master)})
        self._master, self.location = master, self._given.at(master)
        old, self._redis = self._redis, connect(self.location.server)
        for limit in self._under_way:  # the old master may never answer
            if not limit.expired():
                limit.reschedule(0)
        await _close(old)


async def _close(redis: Redis) -> None:
    with suppress(exceptions.RedisError, OSError):
        await redis.aclose()
