"""Reviews of games, worked out one at a time in another process. No page waits for one."""

import asyncio
import logging
import os
import sys
import threading
from concurrent.futures import Future

from arena.review.own_ice import OwnIceReview, review_own_ice
from arena.rules.record import Record
from arena.system.offload import offload

log = logging.getLogger(__name__)

_KEPT, _WAITING = 200, 4
_TIMEOUT = 60  # seconds


class Reviews:
    """A cache of the latest games' reviews, with a short queue of those still to be worked out."""

    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop
        """The main thread's, which alone may start processes. Set it before the first `of`."""
        self._found: dict[str, Future[OwnIceReview | None]] = {}
        self._lock, self._one_at_a_time = threading.Lock(), asyncio.Lock()

    def of(self, record: Record) -> Future[OwnIceReview | None]:
        """Return a future for a game's review, whose result is None if the review failed.

        Do not wait on the future, but ask again until it is done. While the queue is full, the
        future is one that never finishes.
        """
        with self._lock:
            found = self._found
            if record.id not in found:
                if sum(not each.done() for each in found.values()) >= _WAITING:
                    return Future()
                found[record.id] = asyncio.run_coroutine_threadsafe(self._run(record), self.loop)
                if len(found) > _KEPT:
                    del found[next(iter(found))]
            return found[record.id]

    async def _run(self, record: Record) -> OwnIceReview | None:
        async with self._one_at_a_time:
            try:
                return await asyncio.wait_for(offload(_review_at_low_priority, record), _TIMEOUT)
            except OSError as error:
                log.warning("Game %s could not be reviewed: %r", record.id, error)
                return None


def _review_at_low_priority(record: Record) -> OwnIceReview:
    if sys.platform != "win32":
        os.nice(10)  # bots on this machine are thinking against the clock
    return review_own_ice(record)
