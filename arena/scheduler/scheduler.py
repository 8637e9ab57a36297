"""Deciding when the running tournaments' games start."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial

from arena.common.profiles import is_house
from arena.competition.dispatch import Dispatcher, Pairing
from arena.referee.clock import Clock
from arena.rules.board import deal
from arena.scheduler.game_writer import GameWriter
from arena.scheduler.live_games import GameOrder, LiveGames
from arena.scheduler.players import Players
from arena.scheduler.stage_run import StageRun
from arena.store import tournaments
from arena.store.database import Database
from arena.system.offload import offload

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
        self.runs: dict[str, StageRun] = {}
        """The stage that each tournament is playing, by the tournament's id."""
        self._db, self._players, self._clock = db, players, clock
        self._live_games, self._writer = live_games, writer
        self._most_games, self._may_start = most_games, may_start
        self._dispatcher = Dispatcher()
        self._woken = asyncio.Event()
        self._syncing = asyncio.Lock()

    @property
    def has_work(self) -> bool:
        """Whether something has changed that `dispatch` has yet to look at."""
        return self._woken.is_set()

    def count_pending(self) -> int:
        """Return how many games wait to start, leaving out paused tournaments."""
        return sum(run.pending.left for run in self._all() if run.pending.most_running)

    async def sync(self) -> None:
        """Reload the running tournaments from Redis.

        A tournament's next stage, or a voided game, is loaded only after its current games are
        played.
        """
        async with self._syncing:
            stored = {each.id: each for each in await tournaments.running(self._db)}
            for id, run in list(self.runs.items()):
                if id not in stored:
                    self._remove(run)
                elif run.apply_control(stored.pop(id)):
                    self._wake(*run.pending.bots)
            for tournament in stored.values():
                if saved := await tournaments.resume(self._db, tournament):
                    index, entrants = saved.stage.tables_by_entrant, len(tournament.bots)
                    quick = entrants <= QUICK_ENTRANTS
                    tables = index(entrants) if quick else await offload(index, entrants)
                    self._add(StageRun(tournament, saved, tables, self._players, self._is_wanted))

    async def store_attempts(self) -> None:
        """Store that the long games were started, so that crashes during them can be counted."""
        if new := [attempt for run in self._all() for attempt in run.attempts_to_store()]:
            await tournaments.note_attempts(self._db, new)

    async def dispatch(self) -> None:
        """Start games whenever bots come free, until cancelled."""
        while True:
            await self._woken.wait()
            if self._clock.is_lagging or not self._may_start() or not self._has_room():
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
        for run in self._all():
            if self._may_start() and run.tick(seconds):
                self._wake(*run.pending.bots)

    def bot_changed(self, bot: str) -> None:
        """Look again at a bot whose streams or submissions have changed."""
        if is_house(bot):  # if its process has died, that is the arena's fault and no bot's loss
            gone = {session for session in self._players.lobby.sessions(bot) if not session.outbox}
            for live in self._live_games.games.values():
                if not gone.isdisjoint(live.seats):
                    live.interrupt()
        for run in self.runs.values():
            run.bot_changed(bot)
        self._players.runner_pool.start_trials()
        self._wake(bot)

    def cores_changed(self) -> None:
        """Look again at the hosted bots, since the runners may have room for them."""
        self._dispatcher.wake_among(self._players.versions.submissions)
        self._woken.set()

    def _all(self) -> list[StageRun]:
        return list(self.runs.values())

    def _is_wanted(self, bot: str) -> bool:
        return any(run.wants(bot) for run in self.runs.values())

    def _has_room(self) -> bool:
        return len(self._live_games.games) < self._most_games

    def _wake(self, *bots: str) -> None:
        self._dispatcher.wake(bots)
        self._woken.set()

    def _add(self, run: StageRun) -> None:
        id = run.tournament.id
        self.runs[id] = run
        self._dispatcher.add(run.pending)
        self._woken.set()
        log.info("Stage running", extra={"tournament": id, "games_left": run.pending.left})

    def _remove(self, run: StageRun) -> None:
        del self.runs[run.tournament.id]
        self._dispatcher.remove(run.pending)
        for live in run.live.values():
            live.interrupt()
        self._wake(*run.pending.bots)

    def _start(self, pairing: Pairing) -> None:
        run = next(run for run in self.runs.values() if run.pending is pairing.pending)
        order = GameOrder(
            game=run.describe(pairing),
            board=deal(run.tournament.seed, pairing.board),
            seats=[run.seat(bot) for bot in pairing.bots],
            save=self._writer.store,
            on_end=partial(self._game_ended, run, pairing),
        )
        run.game_started(pairing.number, self._live_games.start(order))

    def _game_ended(self, run: StageRun, pairing: Pairing, counts: bool) -> None:
        run.game_ended(pairing.number, counts)
        self._dispatcher.release(pairing)
        self._woken.set()
        id = run.tournament.id
        if self.runs.get(id) is run and not (run.pending.left or run.pending.running):
            self._remove(run)
            log.info("Stage played", extra={"tournament": id})
