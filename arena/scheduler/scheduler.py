"""Deciding when the running tournaments' games start."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from functools import partial
from weakref import WeakValueDictionary

from arena.common.entrant_names import bot_of
from arena.common.profiles import is_house
from arena.competition.dispatch import Dispatcher, Pairing
from arena.referee.clock import Clock
from arena.rules.board import deal
from arena.scheduler.game_writer import GameWriter
from arena.scheduler.live_games import GameOrder, LiveGames
from arena.scheduler.players import Players
from arena.scheduler.stage_run import StageRun
from arena.scheduler.stage_runs import StageRuns
from arena.scheduler.waiting import waiting_for
from arena.store import tournaments
from arena.store.database import Database
from arena.system.offload import offload
from arena.v1.tournaments_pb2 import Tournament

log = logging.getLogger(__name__)

QUICK_ENTRANTS = 32  # up to here, pairing takes about a millisecond and can stay on the loop

_SLICE = 0.002  # seconds of starting games, before running ones get the loop for as long
_BACK_OFF = 0.02


class Scheduler:
    """Follows the tournaments in the store, and orders each game when its bots are free."""

    def __init__(
        self,
        db: Database,
        players: Players,
        live_games: LiveGames,
        writer: GameWriter,
        clock: Clock,
        most_games: int,
        may_start: Callable[[], bool],
    ) -> None:
        """`may_start` says whether the server is in a state to start games."""
        self._db, self._players, self._clock = db, players, clock
        self._live_games, self._writer = live_games, writer
        self._most_games, self._may_start = most_games, may_start
        self._dispatcher = Dispatcher()
        self.runs = StageRuns(self._dispatcher)
        self._woken = asyncio.Event()
        self._stale: set[str] = set()
        """The tournaments that `reload_stale` is to read again, such as those between stages."""
        self._all_stale = False
        self.unloadable: set[str] = set()
        """The tournaments whose stage failed to load at the last try."""
        self._reloading = WeakValueDictionary[str, asyncio.Lock]()

    @property
    def has_work(self) -> bool:
        """Whether something has changed that `dispatch` has yet to look at."""
        return self._woken.is_set()

    @property
    def has_spare_room(self) -> bool:
        """Whether a game may start now, and no tournament has one to start."""
        return self._can_start() and not self.has_work

    def count_pending(self) -> int:
        """Return how many games wait to start, leaving out paused tournaments."""
        return sum(run.pending.left for run in self.runs.all() if not run.is_paused)

    def count_held(self) -> int:
        """Return how many games are held for the organiser."""
        return sum(len(run.attempts.held) for run in self.runs.all())

    def longest_stall(self) -> float:
        """Return the longest of the `stalls`, or 0."""
        return max(self.stalls().values(), default=0)

    def stalls(self) -> dict[str, float]:
        """Return the seconds since the last result of each tournament with no game in play, by id.

        Paused tournaments and owners' matches are expected to wait, and do not count.
        """
        due = (run for run in self.runs.all() if not (run.is_paused or run.tournament.owner))
        idle = (run for run in due if not any(live.board for live in list(run.live.values())))
        return {run.tournament.id: self.runs.now - run.progress_time for run in idle}

    def waiting_for(self, run: StageRun) -> str:
        """Return sentences that say what keeps the stage's games from starting, if any."""
        return waiting_for(run, arena_is_full=not self._has_room())

    async def reload(self, id: str) -> None:
        """Read one tournament from Redis again. Call this after every change to it.

        Its next stage, or a voided game, is loaded only after its current games are played.
        """
        async with self._reloading.setdefault(id, asyncio.Lock()):
            self._stale.discard(id)
            try:
                await self._follow(id, await tournaments.get_if_running(self._db, id))
                self.unloadable.discard(id)
            except BaseException:
                self._stale.add(id)
                raise
            finally:
                self._wake()

    def mark_all_stale(self) -> None:
        """Have `reload_stale` read every tournament, since any of them may have changed."""
        self._all_stale = True

    async def reload_stale(self) -> None:
        """Read the tournaments that are between two stages, or that may have changed."""
        if self._all_stale:
            self._all_stale = False  # if the read fails, the end of that outage sets it again
            self._stale.update(self.runs.by_id, map(str, await tournaments.running_ids(self._db)))
        for id in sorted(self._stale, key=int):
            try:
                await self.reload(id)
            except OSError as error:  # a large stage needs a process, and the others must go on
                if id not in self.unloadable:
                    log.error("Cannot load a stage", extra={"tournament": id, "why": str(error)})
                self.unloadable.add(id)

    async def store_attempts(self) -> None:
        """Store that the long games were started, so that crashes during them can be counted."""
        new = [
            (run.tournament.id, number, attempts)
            for run in self.runs.unblocked.values()
            for number, attempts in run.attempts.long_running()
        ]
        if new:
            await tournaments.note_attempts(self._db, new)

    async def dispatch(self) -> None:
        """Start games whenever bots come free, until cancelled."""
        while True:
            await self._woken.wait()
            if not self._can_start():
                await asyncio.sleep(_BACK_OFF)
                continue
            until = time.monotonic() + _SLICE
            while self._dispatcher.has_work and self._has_room() and time.monotonic() < until:
                if pairing := self._dispatcher.step():
                    self._start(pairing)
            if self._dispatcher.has_work:
                await asyncio.sleep(_SLICE)
            else:
                self._woken.clear()

    def tick(self, seconds: float) -> None:
        """Count that much time against absent bots, unless the arena itself cannot play."""
        if self._may_start():
            self.runs.tick(seconds)
            self._wake()

    def bot_changed(self, bot: str) -> None:
        """Look again at a bot whose streams or submissions have changed."""
        if is_house(bot):  # if its process has died, that is the arena's fault and no bot's loss
            gone = {session for session in self._players.lobby.sessions(bot) if not session.outbox}
            for live in self._live_games.games.values():
                if not gone.isdisjoint(live.seats):
                    live.interrupt()
        self.runs.bot_changed(bot)
        self._players.runner_pool.start_trials()
        self._wake()

    def bots_freed(self, bots: Iterable[str]) -> None:
        """Look again at these bots, since a game of theirs outside any tournament has ended."""
        self._dispatcher.wake(bots)
        self._wake()

    def runners_changed(self) -> None:
        """Look again at every stage, since the runners can play more versions or fewer."""
        self.runs.runners_changed()
        self.cores_changed()

    def cores_changed(self) -> None:
        """Look again at the hosted bots, since the runners may have room for them."""
        submissions = self._players.versions.submissions
        self._dispatcher.wake_among(lambda entrant: bot_of(entrant) in submissions)
        self._wake()

    async def _follow(self, id: str, stored: Tournament | None) -> None:
        if run := self.runs.by_id.get(id):
            if stored:
                self.runs.apply_control(run, stored)
            else:
                self._remove(run)
        elif stored and (saved := await tournaments.resume(self._db, stored)):
            index, entrants = saved.stage.tables_by_entrant, len(stored.bots)
            quick = entrants <= QUICK_ENTRANTS
            tables = index(entrants) if quick else await offload(index, entrants)
            self.runs.add(
                run := StageRun(stored, saved, tables, self._players, self.runs.needed_by)
            )
            log.info("Stage running", extra={"tournament": id, "games_left": run.pending.left})
        elif stored:  # the results worker has yet to draw its next stage, or to finish it
            self._stale.add(id)

    def _can_start(self) -> bool:
        return self._may_start() and self._has_room() and not self._clock.is_lagging

    def _has_room(self) -> bool:
        return len(self._live_games.games) < self._most_games

    def _wake(self) -> None:
        if self._dispatcher.has_work:
            self._woken.set()

    def _remove(self, run: StageRun) -> None:
        self.runs.remove(run)
        for live in run.live.values():
            live.interrupt()

    def _start(self, pairing: Pairing) -> None:
        run = self.runs.unblocked[pairing.pending]
        order = GameOrder(
            game=run.describe(pairing),
            board=deal(run.tournament.seed, pairing.board),
            seats=[run.seat(bot) for bot in pairing.bots],
            save=self._writer.store,
            on_end=partial(self._game_ended, run, pairing),
            hidden=run.tournament.hidden,
        )
        run.game_started(pairing.number, self._live_games.start(order))

    def _game_ended(self, run: StageRun, pairing: Pairing, counts: bool) -> None:
        run.game_ended(pairing.number, counts, self.runs.now)
        self._dispatcher.release(pairing)
        id = run.tournament.id
        if self.runs.by_id.get(id) is run:
            self.runs.review_soon(run)
            if not (run.pending.left or run.pending.running):
                self._remove(run)
                self._stale.add(id)
                log.info("Stage played", extra={"tournament": id})
        self._wake()
