"""Runs the tournaments: keeps them in step with the store, and starts their games."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator

from arena.common.profiles import is_house
from arena.common.settings import Settings
from arena.competition.dispatch import Dispatcher, Pairing
from arena.hosted.runner_pool import RunnerPool
from arena.hosted.versions import HostedVersions
from arena.referee.clock import Clock
from arena.referee.lobby import Lobby
from arena.scheduler.game_writer import GameWriter
from arena.scheduler.live_games import LiveGames
from arena.scheduler.stage_run import StageRun
from arena.store import tournaments
from arena.store.database import Database
from arena.system.offload import offload

log = logging.getLogger(__name__)

QUICK_ENTRANTS = 32  # up to here, pairing takes about a millisecond and can stay on the loop

_TICK = 0.25
_SLICE = 0.002  # of starting games, before running ones get the loop for as long
_BACK_OFF = 0.02


class Scheduler:
    def __init__(
        self,
        db: Database,
        lobby: Lobby,
        hosted_versions: HostedVersions,
        runner_pool: RunnerPool,
        clock: Clock,
        ids: Iterator[int],
        settings: Settings,
        may_start: Callable[[], bool],
    ) -> None:
        self.tournaments: dict[str, StageRun] = {}
        self.commits = GameWriter(db, clock)
        self.live_games = LiveGames(
            self.commits, runner_pool, clock, ids, settings.grace, self._game_ended
        )
        self._db, self._lobby, self._clock = db, lobby, clock
        self._hosted_versions, self._runner_pool = hosted_versions, runner_pool
        self._most_games, self._may_start = settings.max_running_games, may_start
        self._dispatcher = Dispatcher()
        self._woken = asyncio.Event()
        self._syncing = asyncio.Lock()
        lobby.on_change = hosted_versions.on_change = self._bot_changed
        runner_pool.on_room = self._cores_changed
        clock.on_long_stall = self._stalled

    @property
    def pending(self) -> int:
        return sum(running.pending.left for running in self._all() if running.pending.most_running)

    async def sync(self) -> None:
        """Follow the store. A new stage or a voided game is found once nothing else is left."""
        async with self._syncing:
            wanted = {
                tournament.id: tournament for tournament in await tournaments.running(self._db)
            }
            for id, running in list(self.tournaments.items()):
                if id not in wanted:
                    self._drop(running)
                elif running.obey(wanted.pop(id)):
                    self._wake(*running.pending.bots)
            for tournament in wanted.values():
                if saved := await tournaments.resume(self._db, tournament):
                    index, entrants = saved.stage.tables_by_entrant, len(tournament.bots)
                    quick = entrants <= QUICK_ENTRANTS
                    tables = index(entrants) if quick else await offload(index, entrants)
                    players = self._lobby, self._hosted_versions, self._runner_pool
                    self._take_up(StageRun(tournament, saved, tables, *players, self._is_wanted))

    async def note_attempts(self) -> None:
        """Store that the long games were started, so that their interruptions can be counted."""
        new = []
        for live in self.live_games.games.values():
            live.checks += 1
            if live.checks == 2:
                game = live.game
                new.append(
                    (game.tournament_id, game.number, live.running.attempts[live.pairing.number])
                )
        if new:
            await tournaments.note_attempts(self._db, new)

    async def dispatch(self) -> None:
        while True:
            await self._woken.wait()
            if self._clock.is_lagging or not self._may_start() or not self._has_room():
                await asyncio.sleep(_BACK_OFF)
                continue
            until = time.monotonic() + _SLICE
            while self._dispatcher.has_work and self._has_room() and time.monotonic() < until:
                if pairing := self._dispatcher.step():
                    running = next(r for r in self._all() if r.pending is pairing.pending)
                    self.live_games.start(running, pairing)
            if self._dispatcher.has_work:
                await asyncio.sleep(_SLICE)
            else:
                self._woken.clear()

    async def count_absences(self) -> None:
        """Patience runs in ticks, so that time during which the arena was away never counts."""
        while True:
            await asyncio.sleep(_TICK)
            self._runner_pool.tick(_TICK)
            for running in self._all():
                if self._may_start() and running.tick(_TICK):
                    self._wake(*running.pending.bots)

    def _all(self) -> list[StageRun]:
        return list(self.tournaments.values())

    def _is_wanted(self, bot: str) -> bool:
        return any(running.wants(bot) for running in self.tournaments.values())

    def _has_room(self) -> bool:
        return len(self.live_games.games) < self._most_games

    def _wake(self, *bots: str) -> None:
        self._dispatcher.wake(bots)
        self._woken.set()

    def _take_up(self, running: StageRun) -> None:
        id = running.tournament.id
        self.tournaments[id] = running
        self._dispatcher.add(running.pending)
        self._woken.set()
        log.info("Stage running", extra={"tournament": id, "games_left": running.pending.left})

    def _drop(self, running: StageRun) -> None:
        del self.tournaments[running.tournament.id]
        self._dispatcher.remove(running.pending)
        self.live_games.interrupt(lambda live: live.running is running)
        self._wake(*running.pending.bots)

    def _bot_changed(self, bot: str) -> None:
        if is_house(bot):  # if its process has died, that is the arena's fault and no bot's loss
            gone = {session for session in self._lobby.sessions(bot) if not session.outbox}
            self.live_games.interrupt(lambda live: not gone.isdisjoint(live.sessions))
        for running in self.tournaments.values():
            running.greet(bot)
        self._runner_pool.start_trials()
        self._wake(bot)

    def _cores_changed(self) -> None:
        self._dispatcher.wake_among(self._hosted_versions.of)
        self._woken.set()

    def _game_ended(self, pairing: Pairing) -> None:
        self._dispatcher.release(pairing)
        self._woken.set()
        if not (pairing.pending.left or pairing.pending.running):
            for running in self._all():
                if running.pending is pairing.pending:
                    self._drop(running)
                    log.info("Stage played", extra={"tournament": running.tournament.id})

    def _stalled(self, seconds: float) -> None:
        """Bots may have given their connections up, and that must not cost them their games."""
        log.warning("The server stood still for %.1f s. Its games are played again.", seconds)
        self.live_games.interrupt()
