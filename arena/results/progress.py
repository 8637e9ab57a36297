"""How far the results worker has got, as the server sees it. This module loads no numpy."""

import asyncio
import math
import operator
import time
from collections.abc import Callable

from arena.common import metrics
from arena.store import aggregates
from arena.store.aggregates import Cursor
from arena.store.database import Database

_TOO_LONG = 15  # seconds; a worker that keeps up is about one second behind


async def wait_for_results(db: Database, patience: float = 30) -> None:
    """Return when standings and ratings hold every game and void that has been stored so far.

    Return also if the worker gets no further for `patience` seconds. It catches up later.
    """
    goal, seen, since = await aggregates.latest_cursor(db), None, 0.0
    while _is_behind(counted := await aggregates.cursor(db), goal):
        if counted != seen:
            seen, since = counted, time.monotonic()
        elif time.monotonic() - since > patience:
            return
        await asyncio.sleep(0.1)


class ResultsProgress:
    """Measures how far standings and ratings are behind the stored games."""

    def __init__(self, db: Database, clock: Callable[[], float] = time.monotonic) -> None:
        self.backlog = 0
        """How many stored games and voids the worker has yet to count."""
        self.lag = 0.0
        """For how many seconds the worker has been short of one goal."""
        self._db, self._clock = db, clock
        self._goal, self._goal_set = Cursor(0, 0), clock()
        self._failure, self._failed = "", -math.inf

    @property
    def problem(self) -> str:
        """What is wrong with the worker, as sentences. Empty while it keeps up and stays up."""
        failure = self._failure if self._clock() - self._failed < _TOO_LONG else ""
        if self.lag < _TOO_LONG:
            return failure
        behind = f"The results worker is behind, with {self.backlog:,} games and voids to count."
        return f"{behind} {failure}".strip()

    async def measure(self) -> None:
        """Bring `backlog` and `lag` up to date. The goal is all that was stored when it was set."""
        counted = await aggregates.cursor(self._db)
        stored, now = await aggregates.latest_cursor(self._db), self._clock()
        if not _is_behind(counted, self._goal):
            self._goal, self._goal_set = stored, now
        self.backlog, self.lag = sum(stored) - sum(counted), now - self._goal_set

    def worker_failed(self, how: str) -> None:
        """Note that the worker's process has ended by itself."""
        metrics.RESULTS_WORKER_FAILURES.inc()
        self._failure, self._failed = how, self._clock()


def _is_behind(counted: Cursor, goal: Cursor) -> bool:
    return any(map(operator.lt, counted, goal))
