"""One server's time as the active one, from taking the lease to losing it or letting it go.

All that it holds in memory is made anew from the store, so a restart, a takeover and a lost lease
are the same thing to it.
"""

import asyncio
import logging
from contextlib import suppress

from arena.common.errors import LeaseLost, Unavailable
from arena.server.wiring import Parts, ProcessParts
from arena.store import backup
from arena.store.erasure import request, steps
from arena.store.lease import Lease
from arena.system.children import Child, python
from arena.usecases.status import STOPPING

log = logging.getLogger(__name__)

_RENEW_EVERY = 1.0  # seconds
_RETRY = 0.1


class ActiveServer:
    """Holds the lease, and runs the server's parts and the results worker meanwhile."""

    def __init__(self, lease: Lease, process: ProcessParts) -> None:
        self.parts = Parts(lease, process)
        self.status = self.parts.status
        self._db, self._lease, self._settings = lease.db, lease, process.settings

    async def run(self) -> None:
        """Serve until `end` is called. Raises Unavailable if it cannot begin or carry on."""
        parts, self._db.problem = self.parts, None
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(loop()) for loop in (self._hold_lease, self._step_down)]
                await backup.undo_restore(self._db)
                await self._finish_erasures()
                await parts.usecases.admin.load()
                async with self._results_worker():
                    tasks += [
                        group.create_task(loop()) for loop in parts.workers() + parts.timers()
                    ]
                    self.status.opened = True
                    try:
                        await self.status.stop_requested.wait()
                    finally:
                        await self._close()
                for task in tasks:
                    task.cancel()
        except* Unavailable as errors:
            raise errors.exceptions[0] from None

    def end(self) -> None:
        """Make `run` interrupt the running games and return."""
        self.status.stop_requested.set()

    async def drain(self, seconds: float) -> None:
        """Start nothing more, and give the running games that long to end and be stored."""
        self.status.draining = True
        if running := len(self.parts.live_games.games):
            log.info("Waiting up to %g s for %d games to end", seconds, running)
            await self.parts.live_games.wait(seconds)

    async def _finish_erasures(self) -> None:
        for erasure in await request.pending(self._db):
            await steps.carry_out(self._db, erasure)
            log.info("Erased", extra={"bot": erasure.pseudonym})
            if not self._settings.redis:  # an outside Redis is its operator's to manage
                await steps.rewrite_files(self._db)

    def _results_worker(self) -> Child:
        env = {
            "REDIS_URL": self._db.url,
            "EPOCH": str(self._db.epoch),
            "KEEP_REPLAYS": str(self._settings.keep_replays),
            "OPENBLAS_NUM_THREADS": "1",  # the fit must leave the other cores to the games
        }
        command, failed = python("arena.results.worker"), self.parts.results.worker_failed
        return Child("The results worker", command, env, on_failure=failed)

    async def _hold_lease(self) -> None:
        """Keep renewing the lease, which is also the test of whether Redis takes writes."""
        db, reported = self._db, None
        while True:
            try:
                await self._lease.renew()
                if db.problem:
                    db.problem = None
                    await self.parts.reload_after_outage()
            except LeaseLost:
                raise
            except Unavailable:
                pass
            if db.problem and not reported:
                log.error("%s No games start until it is back.", db.problem)
            elif reported and not db.problem:
                log.info("Redis is back")
            reported = db.problem
            await asyncio.sleep(_RETRY if reported else _RENEW_EVERY)

    async def _step_down(self) -> None:
        """Raise LeaseLost once the lease has lapsed, so that the bots move on to the standby."""
        while not self._lease.has_lapsed:  # noqa: ASYNC110
            await asyncio.sleep(_RENEW_EVERY / 2)
        raise LeaseLost("This server could not renew its lease, and makes way for its standby.")

    async def _close(self) -> None:
        """End the games and only then their streams, so that nobody forfeits."""
        parts, self.status.closed = self.parts, True
        parts.human_tables.stop_all("The arena is stopping.")
        await parts.live_games.close()
        stopping = Unavailable(STOPPING)
        for runner in list(parts.runner_pool.runners):
            parts.runner_pool.drop(runner, stopping)
        for bot in list(parts.lobby.online):
            parts.lobby.disconnect(bot, stopping)
            parts.registry.note_seen(bot)
        with suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(parts.registry.flush(), 1)
