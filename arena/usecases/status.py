"""Where the active server is in its life, as far as callers and the scheduler need to know."""

import asyncio

from arena.common.errors import NotReady, Unavailable
from arena.results.progress import ResultsProgress
from arena.store.database import Database
from arena.store.lease import Lease

STOPPING = "The server is stopping. Connect again."


class ServerStatus:
    """The active server opens, may be restoring for a while, may drain, and then closes."""

    def __init__(self, db: Database, lease: Lease, results: ResultsProgress) -> None:
        self.opened = self.restoring = self.draining = self.closed = False
        self.stop_requested = asyncio.Event()
        """Setting this makes the active server close."""
        self._db, self._lease, self._results = db, lease, results

    @property
    def is_over(self) -> bool:
        """Whether another server may be the active one by now.

        This is true from the moment at which a frozen server wakes, before it hears from Redis.
        """
        return self.closed or self._lease.has_lapsed

    @property
    def is_healthy(self) -> bool:
        """Whether games may start."""
        busy = self.restoring or self.draining or self.is_over
        return self.opened and not (busy or self._db.problem)

    @property
    def why_no_games(self) -> str:
        """Why no game may start, as a sentence. Empty while the server is healthy."""
        return "The server is stopping." if self.draining else self._db.problem or ""

    @property
    def results_problem(self) -> str:
        """What is wrong with the results worker, as sentences. Empty while it keeps up."""
        return self._results.problem

    def check_taking_calls(self) -> None:
        """Raise NotReady if a new call must be turned away."""
        if self.is_over:
            raise NotReady("This server is no longer the active one. Try again in a moment.")
        if self.restoring:
            raise NotReady("The arena is being restored from a backup. Try again in a moment.")

    def check_not_closed(self) -> None:
        """Raise Unavailable if the server has closed since the call began."""
        if self.closed:
            raise Unavailable(STOPPING)
