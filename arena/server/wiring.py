"""The parts of an active server: how they are made, how they are connected, and their timers."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from arena.accounts.limits import CallerLimits
from arena.accounts.registry import Registry
from arena.common.errors import Unauthenticated, Unavailable
from arena.common.settings import Settings
from arena.hosted.runner_pool import RunnerPool
from arena.hosted.upload_spool import UploadSpool
from arena.hosted.versions import HostedVersions
from arena.ladder.director import LadderDirector
from arena.ladder.ladder_games import LadderGames
from arena.referee.clock import Clock
from arena.referee.lobby import Lobby
from arena.results.progress import ResultsProgress
from arena.review.queue import ReviewQueue
from arena.scheduler.game_writer import GameWriter
from arena.scheduler.human_tables import HumanTables
from arena.scheduler.interruptions import Interruptions
from arena.scheduler.live_games import LiveGames
from arena.scheduler.players import Players
from arena.scheduler.scheduler import Scheduler
from arena.scheduler.spectators import Spectators
from arena.store.ids import Ids
from arena.store.lease import Lease
from arena.usecases.admin import Admin
from arena.usecases.audit_log import AuditLog
from arena.usecases.bots import Bots
from arena.usecases.disqualifications import Disqualifications
from arena.usecases.erasures import Erasures
from arena.usecases.front_pages import FrontPages
from arena.usecases.games import Games
from arena.usecases.grades import Grades
from arena.usecases.human_games import HumanGames
from arena.usecases.index import UseCases
from arena.usecases.ladders import Ladders
from arena.usecases.planner import Planner
from arena.usecases.play import Play
from arena.usecases.ratings import Ratings
from arena.usecases.reviews import Reviews
from arena.usecases.rosters import Rosters
from arena.usecases.runners import Runners
from arena.usecases.schedules import Schedules
from arena.usecases.sign_ins import SignIns
from arena.usecases.staff import Staff
from arena.usecases.status import ServerStatus
from arena.usecases.submissions import Submissions
from arena.usecases.throughput import Throughput
from arena.usecases.tournaments import Tournaments
from arena.usecases.version_summaries import VersionSummaries
from arena.usecases.voids import Voids
from arena.webhooks.jobs import webhook_jobs
from arena.webhooks.news import News

log = logging.getLogger(__name__)

Loop = Callable[[], Coroutine[None, None, None]]

_TICK = 0.25  # seconds
_HEARTBEAT = 1.0


@dataclass(frozen=True, slots=True)
class ProcessParts:
    """What a server's process keeps while it gains and loses the lease."""

    settings: Settings
    own_tokens: Mapping[str, str]
    """The tokens that it accepts besides the stored ones, each with its owner."""
    limits: CallerLimits
    spool: UploadSpool
    throughput: Throughput
    front_page: Mapping[str, str] = field(default_factory=dict)
    """What --name and --about gave when the process started."""
    bot_packages: Sequence[str] = ()
    """The requirements that the file of --bot-packages held then."""


class Parts:
    """Everything that a server makes anew when it takes the lease."""

    def __init__(
        self,
        lease: Lease,
        process: ProcessParts,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        """`now` is the clock that schedules go by."""
        db, settings, limits = lease.db, process.settings, process.limits
        self._ids = ids = Ids(db)
        clock = Clock()
        self.results = ResultsProgress(db)
        self.status = status = ServerStatus(db, lease, self.results)
        self.registry = registry = Registry(db, process.own_tokens, settings.max_bots)
        self.lobby = lobby = Lobby(clock, ids, settings)
        self.versions = versions = HostedVersions(db, settings)
        self.runner_pool = pool = RunnerPool(
            db, versions, clock, ids, settings.grace, process.bot_packages
        )
        players = Players(lobby, versions, pool)
        self.live_games = live_games = LiveGames(pool, clock, ids, settings.grace)
        self._interruptions = interruptions = Interruptions(db)
        self.writer = writer = GameWriter(db, clock)
        most_games, may_start = settings.max_running_games, lambda: status.is_healthy
        self.scheduler = scheduler = Scheduler(
            db, players, live_games, writer, clock, most_games, may_start
        )
        self.human_tables = humans = HumanTables(pool, scheduler.runs, clock, ids, settings.grace)
        ladder_games = LadderGames(players, scheduler, live_games, writer)
        self.director = director = LadderDirector(db, registry, players, scheduler, ladder_games)

        self._review_queue = ReviewQueue()
        ratings = Ratings(db, registry, versions)
        ladders = Ladders(db, director, players, status)
        planner = Planner(db, registry, players, ratings, settings)
        tournaments = Tournaments(db, planner, scheduler, status, limits)
        front_pages = FrontPages(db, process.front_page)
        games = Games(db, registry, Spectators(live_games), humans, interruptions, limits)
        self.usecases = UseCases(
            admin=Admin(
                db,
                ids,
                registry,
                versions,
                scheduler,
                interruptions,
                director,
                front_pages,
                status,
                process.throughput,
                settings,
            ),
            audit_log=AuditLog(db),
            bots=Bots(registry, players, limits, settings),
            disqualifications=Disqualifications(db, registry, lobby, live_games, tournaments),
            erasures=Erasures(db, registry, tournaments, status),
            front_pages=front_pages,
            games=games,
            grades=Grades(db, registry, versions, tournaments),
            human_games=HumanGames(registry, players, humans, status, limits, settings),
            ladders=ladders,
            play=Play(registry, players, status, limits, settings),
            ratings=ratings,
            reviews=Reviews(db, games, ladder_games, self._review_queue),
            rosters=Rosters(db, registry, players),
            runners=Runners(db, registry, versions, pool, live_games, scheduler, status),
            schedules=Schedules(db, planner, tournaments, now),
            sign_ins=SignIns(registry.sessions),
            staff=Staff(registry),
            submissions=Submissions(db, registry, players, scheduler, process.spool, limits),
            tournaments=tournaments,
            version_summaries=VersionSummaries(db, registry, versions, ratings, director, ladders),
            voids=Voids(db, players, scheduler),
        )
        self.news = News(db, self.usecases, scheduler, status, now)
        self._webhook_jobs = webhook_jobs(db, self.news, settings, now)

        lobby.on_change = versions.on_change = self._bot_changed
        registry.on_change, ladder_games.on_end = self._profile_changed, director.wake
        pool.on_room, pool.on_ability = self._cores_changed, scheduler.runners_changed
        live_games.on_start = interruptions.game_started
        live_games.on_interruption = interruptions.game_interrupted
        clock.on_long_stall = self._stalled

    def workers(self) -> list[Loop]:
        """Return the loops that wait for work, to run for as long as the server is active."""
        starting = self.scheduler.dispatch, self.director.run
        return [self.writer.run, *starting, self.runner_pool.store_reports, self._review_queue.run]

    def timers(self) -> list[Loop]:
        """Return the loops that call `tick`, and the jobs of every second, as time passes."""
        every_second = self.heartbeat, self.start_due_runs, *self._webhook_jobs
        return [self._keep_ticking, *(partial(_keep_calling, job) for job in every_second)]

    def tick(self, seconds: float) -> None:
        """Count time against silent runners and absent bots.

        Time is counted in ticks, so that time during which the arena was away never counts.
        """
        self.runner_pool.tick(seconds)
        self.scheduler.tick(seconds)
        self.director.tick(seconds)
        self.human_tables.tick(seconds)

    async def heartbeat(self) -> None:
        """Store what has been noted in memory, and follow what the results worker has stored."""
        if not self.status.restoring:
            await self._ids.reserve()
            self.registry.refresh_last_seen(self.lobby.online)
            await self.registry.flush()
            await self.scheduler.store_attempts()
            await self._interruptions.store(live.game for live in self.live_games.games.values())
            await self.usecases.tournaments.store_held_games()
            await self.scheduler.reload_stale()
            await self.results.measure()
            await self.director.follow_results()
            await self.usecases.erasures.make_way()
        if self.status.is_healthy:
            await self.runner_pool.fail_trials_without_sandbox()

    async def start_due_runs(self) -> None:
        """Start the schedules' runs. It has a timer of its own, since pairing can take seconds."""
        if self.status.is_healthy:
            await self.usecases.schedules.run_due()

    async def reload_after_outage(self) -> None:
        """Follow the store again, since a write may have landed although its reply was lost."""
        self.scheduler.mark_all_stale()
        for owner in await self.registry.load():
            self.lobby.disconnect(owner, Unauthenticated("The token was rotated or revoked."))
        self.usecases.runners.drop_unauthorised()
        await self.versions.load()
        await self.usecases.front_pages.load()
        await self.director.reload()

    def _bot_changed(self, bot: str) -> None:
        self.scheduler.bot_changed(bot)
        self._profile_changed(bot)

    def _profile_changed(self, bot: str) -> None:
        self.director.bot_changed(bot)
        self.human_tables.bot_changed(bot, self.registry.can_enter)

    def _cores_changed(self) -> None:
        self.human_tables.take_cores()
        self.scheduler.cores_changed()
        self.director.wake()

    async def _keep_ticking(self) -> None:
        while True:
            await asyncio.sleep(_TICK)
            self.tick(_TICK)

    def _stalled(self, seconds: float) -> None:
        """Bots may have given their connections up, and that must not cost them their games."""
        log.warning("The server stood still for %.1f s. Its games are played again.", seconds)
        self.live_games.interrupt_all()


async def _keep_calling(job: Loop) -> None:
    while True:
        await asyncio.sleep(_HEARTBEAT)
        with suppress(Unavailable, OSError):  # the next call tries again
            await job()
