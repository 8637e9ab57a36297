"""A client that asks Sentinels which Redis is the master.

redis-py's own support believes the first Sentinel that answers, and asks again only when a
connection breaks. It would stay with a master that has been replaced but still takes writes.
"""

import asyncio

from redis import exceptions
from redis.asyncio import Redis

from arena.store.location import Address, Location, connect

_ANSWER_TIME = 1.0


class Sentinels:
    """The connections to all of a location's Sentinels, which are always asked together."""

    def __init__(self, location: Location) -> None:
        self._name = location.master_name
        self._sentinels = [connect(each) for each in location.sentinels]
        self._latest: tuple[int, Address] | None = None

    async def master(self) -> Address:
        """Return the master's address after the latest failover that any Sentinel knows of.

        Raises RedisError if no Sentinel has ever answered.
        """
        replies = await asyncio.gather(*map(self._ask, self._sentinels), return_exceptions=True)
        views = [reply for reply in replies if isinstance(reply, tuple)]
        # The Sentinels that are silent now may be the only ones that knew of the latest failover.
        if self._latest and len(views) < len(replies):
            views.insert(0, self._latest)
        if not views:
            raise exceptions.ConnectionError(self._explain(replies))
        self._latest = max(views, key=lambda view: view[0])
        return self._latest[1]

    async def close(self) -> None:
        """Close the connection to each Sentinel."""
        for sentinel in self._sentinels:
            await sentinel.aclose()

    async def _ask(self, sentinel: Redis) -> tuple[int, Address]:
        """Return one Sentinel's view: the epoch of the latest failover, and the master's address.

        The address is asked for separately, because during a failover the Sentinel's state has the
        new epoch but still the old address.
        """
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
