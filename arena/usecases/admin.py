"""The arena as a whole: describing it, replacing the admin token, backups and restores."""

import logging
from collections.abc import AsyncIterable, AsyncIterator, Mapping, Sequence

from arena import __version__
from arena.accounts.caller import Caller
from arena.accounts.registry import Registry
from arena.common.errors import WrongState
from arena.common.settings import Settings
from arena.hosted.versions import HostedVersions
from arena.ladder.director import LadderDirector
from arena.results.progress import wait_for_results
from arena.scheduler.interruptions import Interruptions
from arena.scheduler.scheduler import Scheduler
from arena.store import backup, games, schedules, tournaments
from arena.store.bots import ADMIN
from arena.store.database import Database
from arena.store.ids import Ids
from arena.store.lease import arena_id
from arena.usecases.front_pages import FrontPages
from arena.usecases.status import ServerStatus
from arena.usecases.throughput import Throughput
from arena.v1 import arena_pb2 as pb

log = logging.getLogger(__name__)

_PIECE = 256 * 1024


class Admin:
    """What callers can learn about the arena itself, and what the admin can do with it."""

    def __init__(
        self,
        db: Database,
        ids: Ids,
        registry: Registry,
        versions: HostedVersions,
        scheduler: Scheduler,
        interruptions: Interruptions,
        director: LadderDirector,
        front_pages: FrontPages,
        status: ServerStatus,
        throughput: Throughput,
        settings: Settings,
    ) -> None:
        self._db, self._registry, self._versions = db, registry, versions
        self._scheduler, self._director, self._status = scheduler, director, status
        self._throughput, self._settings, self._interruptions = throughput, settings, interruptions
        self._ids, self._arena_id, self._front_pages = ids, "", front_pages

    async def load(self) -> None:
        """Read from Redis all that the server keeps in memory."""
        self._arena_id = await arena_id(self._db)
        await self._ids.load()
        await self._front_pages.load()
        await self._registry.load()
        await self._versions.load()
        await self._interruptions.load()
        self._scheduler.mark_all_stale()
        await self._scheduler.reload_stale()
        await self._director.reload()

    def describe(self, caller: Caller) -> pb.Arena:
        """Return the arena's id, its version and who may use it."""
        settings, afar = self._settings, caller.is_remote
        registration = settings.who_registers_from_afar if afar else settings.who_registers
        return pb.Arena(
            id=self._arena_id,
            name=self._front_pages.shown.name,
            server_version=__version__,
            registration=pb.Registration.Value(f"REGISTRATION_{registration.name}"),
            private=settings.private,
            human_games=settings.human_games,
            max_upload_mb=settings.max_upload_mb,
        )

    def problems(self, caller: Caller) -> list[str]:
        """Return what keeps the server from doing its work now, if the caller is staff."""
        if not caller.is_staff:
            return []
        held = [
            f"Tournament {run.tournament.id} has held games. "
            f"See `arena tournament show {run.tournament.id}`."
            for run in self._scheduler.runs.all()
            if run.attempts.held
        ]
        worker = self._status.results_problem
        worker = worker and f"{worker} For its whole output, run `arena serve --log-level debug`."
        found = self._status.why_no_games, worker, *held[:20]
        return [problem for problem in found if problem]

    def throughput(self) -> Sequence[pb.ThroughputSample]:
        """Return the samples of the last minutes, oldest first."""
        return self._throughput.samples

    async def rotate_token(self) -> str:
        """Return a new admin token that replaces the stored ones."""
        return await self._registry.rotate(ADMIN)

    async def back_up(self, caller: Caller) -> AsyncIterator[bytes]:
        """Yield a backup in pieces, for as long as the caller's token stays valid."""
        await self._registry.flush()
        async for data in backup.dump(self._db):
            for start in range(0, len(data), _PIECE):
                self._registry.check_token(caller)
                yield data[start : start + _PIECE]

    async def restore(self, pieces: AsyncIterable[bytes]) -> Mapping[str, int]:
        """Fill an unused arena from a backup, and return how many of each kind of thing went in."""
        self._status.restoring = True
        try:
            await self._check_unused()
        except BaseException:
            self._status.restoring = False
            raise
        try:
            counts = await backup.restore(self._db, pieces)
            await self.load()
            await wait_for_results(self._db)
        except BaseException:
            self._status.stop_requested.set()  # the next active server clears what was written
            raise
        self._status.restoring = False
        log.info("Backup restored", extra=counts)
        return counts

    async def _check_unused(self) -> None:
        used = await tournaments.count(self._db) or await schedules.names(self._db)
        has_ladder = self._director.ladders or await games.Listing(self._db, ladder=True).count()
        if used or has_ladder or not all(bot.house for bot in self._registry.bots.values()):
            raise WrongState(
                "This arena is in use already. Restore into a new one: "
                "start `arena serve` with an empty --data folder."
            )
