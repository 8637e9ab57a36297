"""One server's time as the active one, from taking the lease to losing it or letting it go.

All that it holds in memory is made anew from the store, so a restart, a takeover and a lost lease
are the same thing to it.
"""

import asyncio
import logging
import operator
from collections.abc import AsyncIterable, Mapping
from contextlib import suppress
from itertools import count

from arena.accounts.registry import Registry
from arena.common.errors import LeaseLost, Unavailable, WrongState
from arena.common.settings import Settings
from arena.hosted.runner_pool import RunnerPool
from arena.hosted.versions import HostedVersions
from arena.referee.clock import Clock
from arena.referee.lobby import Lobby
from arena.scheduler.scheduler import Scheduler
from arena.store import aggregates, backup, schedules, tournaments
from arena.store.database import Database
from arena.store.lease import Lease, arena_id
from arena.system.children import Child, python
from arena.usecases.schedules import Schedules
from arena.usecases.tournaments import Tournaments

log = logging.getLogger(__name__)

_HEARTBEAT = 1.0
_RETRY = 0.1


class ActiveServer:
    def __init__(
        self, db: Database, lease: Lease, own_tokens: Mapping[str, str], settings: Settings
    ) -> None:
        self.db, self._lease, self._settings = db, lease, settings
        self.arena_id = ""
        self.restoring = self.draining = self.closed = False
        # Epochs rise by at least one a second, so a million ids a second never meet the next's.
        ids, clock = count(db.epoch * 10**6), Clock()
        self.registry = Registry(db, own_tokens, settings.max_bots)
        self.lobby = Lobby(clock, ids, settings)
        self.hosted_versions = HostedVersions(db, settings)
        self.runner_pool = RunnerPool(db, self.hosted_versions, clock, ids, settings.grace)
        players = self.lobby, self.hosted_versions, self.runner_pool
        self.scheduler = Scheduler(db, *players, clock, ids, settings, lambda: self.is_healthy)
        self.office = Tournaments(db, self.registry, *players, self.scheduler, settings)
        self.timetable = Schedules(db, self.office)
        self.opened = asyncio.Event()
        self._ended = asyncio.Event()

    @property
    def is_over(self) -> bool:
        """True from the moment at which a frozen server wakes, before it has heard from Redis."""
        return self.closed or self._lease.has_lapsed

    @property
    def is_healthy(self) -> bool:
        busy = self.restoring or self.draining or self.is_over
        return self.opened.is_set() and not (busy or self.db.problem)

    async def run(self) -> None:
        """Serve until `end` is called. Raises Unavailable if it cannot begin or carry on."""
        scheduler = self.scheduler
        try:
            async with asyncio.TaskGroup() as group:
                jobs = [group.create_task(job()) for job in (self._hold_lease, self._step_down)]
                await backup.undo_restore(self.db)
                await self._load()
                async with self._ledger():
                    work = scheduler.commits.run, scheduler.dispatch, scheduler.count_absences
                    chores = self.runner_pool.record, self._keep_house
                    jobs += [group.create_task(job()) for job in (*work, *chores)]
                    self.opened.set()
                    try:
                        await self._ended.wait()
                    finally:
                        await self._close()
                for job in jobs:
                    job.cancel()
        except* Unavailable as errors:
            raise errors.exceptions[0] from None

    def end(self) -> None:
        self._ended.set()

    async def drain(self, seconds: float) -> None:
        """Start nothing more, and give the running games that long to end and be stored."""
        self.draining = True
        if running := self.scheduler.live_games.games:
            log.info("Waiting up to %g s for %d games to end", seconds, len(running))
            await asyncio.wait(running, timeout=seconds)

    async def restore(self, chunks: AsyncIterable[bytes]) -> Mapping[str, int]:
        await self._begin_restore()
        try:
            counts = await backup.restore(self.db, chunks)
            await self._load()
            await self.await_books()
        except BaseException:
            self.end()  # the next term clears away what was written
            raise
        self.restoring = False
        log.info("Backup restored", extra=counts)
        return counts

    async def await_books(self) -> None:
        """Return when standings and ratings hold all that has been stored so far."""
        goal = await aggregates.horizon(self.db)
        while any(map(operator.lt, await aggregates.cursor(self.db), goal)):  # noqa: ASYNC110
            await asyncio.sleep(_RETRY)

    def _ledger(self) -> Child:
        env = {
            "REDIS_URL": self.db.url,
            "EPOCH": str(self.db.epoch),
            "KEEP_REPLAYS": str(self._settings.keep_replays),
            "OPENBLAS_NUM_THREADS": "1",  # the fit must leave the other cores to the games
        }
        return Child("The ledger", python("arena.results.worker"), env)

    async def _begin_restore(self) -> None:
        self.restoring = True
        try:
            used = await tournaments.count(self.db) or await schedules.names(self.db)
            if used or not all(bot.house for bot in self.registry.bots.values()):
                raise WrongState(
                    "This arena is in use already. Restore into a new one: "
                    "start `arena serve` with an empty --data folder."
                )
        except BaseException:
            self.restoring = False
            raise

    async def _load(self) -> None:
        self.arena_id = await arena_id(self.db)
        await self.registry.load()
        await self.hosted_versions.load()
        await self.scheduler.sync()

    async def _hold_lease(self) -> None:
        """Renewing the lease is also the test of whether Redis takes writes."""
        reported = None
        while True:
            try:
                await self._lease.renew()
                if self.db.problem:
                    self.db.problem = None
                    await self.registry.load()  # a write may have landed though its reply was lost
                    await self.hosted_versions.load()
            except LeaseLost:
                raise
            except Unavailable:
                pass
            if self.db.problem and not reported:
                log.error("%s No games start until it is back.", self.db.problem)
            elif reported and not self.db.problem:
                log.info("Redis is back")
            reported = self.db.problem
            await asyncio.sleep(_RETRY if reported else _HEARTBEAT)

    async def _step_down(self) -> None:
        """A server that is cut off from Redis must not keep the bots from its successor."""
        while not self._lease.has_lapsed:  # noqa: ASYNC110
            await asyncio.sleep(_HEARTBEAT / 2)
        raise LeaseLost("This server could not renew its lease, and makes way for its standby.")

    async def _keep_house(self) -> None:
        while True:
            await asyncio.sleep(_HEARTBEAT)
            with suppress(Unavailable, OSError):  # the next round tries again
                if not self.restoring:
                    self.registry.still_here(self.lobby.online)
                    await self.registry.flush()
                    await self.scheduler.note_attempts()
                    await self.scheduler.sync()
                if self.is_healthy:
                    await self.runner_pool.fail_hopeless_trials()
                    await self.timetable.run_due()

    async def _close(self) -> None:
        """Games stop before their streams do, so that nobody forfeits."""
        self.closed = True
        live_games = self.scheduler.live_games
        live_games.interrupt()
        if live_games.games:
            _, unstored = await asyncio.wait(live_games.games, timeout=1)
            for task in unstored:
                task.cancel()
            await asyncio.gather(*unstored, return_exceptions=True)
        farewell = Unavailable("The server is stopping. Connect again.")
        for runner in list(self.runner_pool.runners):
            self.runner_pool.drop(runner, farewell)
        for bot in list(self.lobby.online):
            self.lobby.disconnect(bot, farewell)
            self.registry.seen(bot)
        with suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(self.registry.flush(), 1)
