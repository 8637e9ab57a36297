"""Turns at slow work, so that one visitor cannot fill its queue or the cache for the rest."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from arena.common.errors import TooFast


class Turns:
    """Lets each address do a few things at a time. Its further ones wait, for a while."""

    def __init__(self, at_once: int, seconds: float) -> None:
        self._at_once, self._seconds = at_once, seconds
        self._queues = WeakValueDictionary[str, asyncio.Semaphore]()

    @asynccontextmanager
    async def of(self, address: str) -> AsyncIterator[None]:
        """Hold one of the address's turns during the block. Raises TooFast if none comes free."""
        queue = self._queues.setdefault(address, asyncio.Semaphore(self._at_once))
        try:
            async with asyncio.timeout(self._seconds):
                await queue.acquire()
        except TimeoutError:
            raise TooFast("Your address is asking for too much at once. Slow down.") from None
        try:
            yield
        finally:
            queue.release()
