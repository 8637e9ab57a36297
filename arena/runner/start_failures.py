"""The runner's memory of versions that did not build or start."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Coroutine
from typing import TypeVar

from arena.runner.faults import BotFault

T = TypeVar("T")

_KEPT_FOR = 20  # times as long as the failure took


class StartFailures:
    """Failures by version. One that took long is kept long, so that a mishap costs few games."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[str, float]] = {}
        """Each failure's report, and the time at which it is forgotten."""
        self._starts: dict[str, set[asyncio.Timeout]] = defaultdict(set)

    def forget(self, digest: str) -> None:
        """Give the version a new chance."""
        self._kept.pop(digest, None)

    async def attempt(self, digest: str, start: Coroutine[None, None, T]) -> T:
        """Return the result of `start`, unless the version is known to fail. Raises BotFault.

        A failure also ends the version's starts on other cores, which would each take as long.
        """
        began = time.monotonic()
        self._kept = {key: kept for key, kept in self._kept.items() if kept[1] > began}
        if digest in self._kept:
            start.close()
            raise BotFault(self._kept[digest][0])
        try:
            async with asyncio.timeout(None) as limit:
                self._starts[digest].add(limit)
                return await start
        except TimeoutError:
            if limit.expired() and digest in self._kept:
                raise BotFault(self._kept[digest][0]) from None
            raise
        except BotFault as fault:
            if digest in self._kept:  # a start on another core has failed at the same moment
                raise BotFault(self._kept[digest][0]) from None
            now = time.monotonic()
            self._kept[digest] = str(fault), now + _KEPT_FOR * (now - began)
            for other in self._starts[digest] - {limit}:
                if not other.expired():
                    other.reschedule(0)
            raise
        finally:
            self._starts[digest].discard(limit)
