"""Asking Sentinels which Redis is the master.

redis-py's own support believes the first Sentinel that answers, and asks again only when a
connection breaks. It would stay with a master that has been replaced but still takes writes.
"""

import asyncio

from redis import exceptions
from redis.asyncio import Redis

from arena.store.location import Address, Location, connect

_ANSWER_TIME = 1.0


class Sentinels:
    def __init__(self, location: Location) -> None:
        self._name = location.master_name
        self._sentinels = [connect(each) for each in location.sentinels]
        self._latest: tuple[int, Address] | None = None

    async def master(self) -> Address:
        """The one from the latest failover that any of them knows of. Raises RedisError."""
        replies = await asyncio.gather(*map(self._ask, self._sentinels), return_exceptions=True)
        views = [reply for reply in replies if isinstance(reply, tuple)]
        if self._latest and len(views) < len(replies):  # those that knew best may be the silent
            views.insert(0, self._latest)
        if not views:
            raise exceptions.ConnectionError(self._explain(replies))
        self._latest = max(views, key=lambda view: view[0])
        return self._latest[1]

    async def close(self) -> None:
        for sentinel in self._sentinels:
            await sentinel.aclose()

    async def _ask(self, sentinel: Redis) -> tuple[int, Address]:
        """During a failover the state has the new epoch, but still the old address."""
        pipeline = sentinel.pipeline(transaction=False)
        pipeline.execute_command("SENTINEL", "MASTER", self._name)
        pipeline.execute_command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._name)
        async with asyncio.timeout(_ANSWER_TIME):
            state, address = await pipeline.execute(raise_on_error=False)
        if isinstance(state, Exception):
            raise state
        return int(state[state.index(b"config-epoch") + 1]), (address[0].decode(), int(address[1]))

    def _explain(self, replies: list[tuple[int, Address] | BaseException]) -> str:
        if any(isinstance(reply, exceptions.AuthenticationError) for reply in replies):
            return "its Sentinels refuse the login. Check sentinel_password in the URL."
        if any("No such master" in str(reply) for reply in replies):
            return f"its Sentinels know no master named {self._name}."
        return f"no Sentinel answers. {replies[0]}".strip()
