"""Running the ladders: following their options and ratings, and filling any spare room."""

import asyncio
import time
from contextlib import suppress

from arena.accounts.registry import Registry
from arena.common.errors import Unavailable
from arena.ladder.draws import Draws
from arena.ladder.entrants import LadderEntrants
from arena.ladder.ladder_games import LadderGames
from arena.scheduler.players import Players
from arena.scheduler.scheduler import Scheduler
from arena.store import aggregates, ladders
from arena.store.aggregates import Cursor
from arena.store.database import Database

_SLICE = 0.002  # seconds of drawing tables
_PAUSE = 0.02  # between two slices, so that the ladders take at most a tenth of the server's loop
_RETRY = 60.0  # seconds between two tries for the versions whose tables have led to nothing


class LadderDirector:
    """Keeps the ladders that are in the store at work. It does nothing while they all rest."""

    def __init__(
        self,
        db: Database,
        registry: Registry,
        players: Players,
        scheduler: Scheduler,
        games: LadderGames,
    ) -> None:
        self.ladders: dict[int, LadderEntrants] = {}
        """By table size, smallest first."""
        self.games = games
        self._db, self._registry, self._players, self._scheduler = db, registry, players, scheduler
        self._draws: list[Draws] = []
        """The ladder whose turn it is comes first."""
        self._cursor, self._until_retry = Cursor(0, 0), _RETRY
        self._woken, self._lock = asyncio.Event(), asyncio.Lock()
        self._is_looking = False

    @property
    def has_work(self) -> bool:
        """Whether something has changed that `run` has yet to look at."""
        return self._woken.is_set() or self._is_looking

    def count_backlog(self) -> int:
        """Return how many versions need more games, on all ladders together."""
        return sum(len(ladder.backlog) for ladder in list(self.ladders.values()))

    async def reload(self) -> None:
        """Read the ladders from Redis again. Call this after every change to them."""
        async with self._lock:
            stored, old = await ladders.load(self._db), self.ladders
            self.ladders = {}
            for options in stored:
                new = LadderEntrants(self._db, options, self._registry, self._players)
                ladder = self.ladders[options.players] = old.pop(options.players, new)
                ladder.options, ladder.stale = options, new.stale
                if ladder is new:
                    self._draws.append(Draws(ladder, self._players, self.games.can_play))
            for stopped in old.values():
                stopped.close()
            self._draws = [draws for draws in self._draws if draws.ladder not in old.values()]
        self._woken.set()

    async def refresh(self) -> None:
        """Bring every ladder's entrants up to date with the changes that have been noted."""
        async with self._lock:
            for ladder in self.ladders.values():
                await ladder.refresh()

    async def follow_results(self) -> None:
        """Have the ratings read again, if the results worker has counted anything since."""
        if self.ladders and (cursor := await aggregates.cursor(self._db)) != self._cursor:
            self._cursor = cursor
            for ladder in self.ladders.values():
                ladder.has_stale_results = True
            self.wake()

    def bot_changed(self, bot: str) -> None:
        """Look again at a bot whose profile, streams or submissions have changed."""
        self.games.sitting_out.pop(bot, None)
        for ladder in self.ladders.values():
            ladder.stale.add(bot)
        self.wake()

    def tick(self, seconds: float) -> None:
        """Let that much time pass, and look whether the tournaments have left bots free."""
        self.games.tick(seconds)
        self._until_retry -= seconds
        if self._until_retry <= 0:
            self._until_retry = _RETRY
            for ladder in self.ladders.values():
                ladder.try_again()
        self.wake()

    def wake(self) -> None:
        """Have `run` look for games to start, unless every ladder rests."""
        due = (
            each.stale or each.has_stale_results or each.backlog for each in self.ladders.values()
        )
        if self.games.tables or any(due):
            self._woken.set()

    async def run(self) -> None:
        """Start the ladders' games whenever there is room for them, until cancelled."""
        while True:
            await self._woken.wait()
            self._woken.clear()
            self._is_looking = True
            with suppress(Unavailable):  # the next tick tries again
                await self.use_spare_room()
            self._is_looking = False
            await asyncio.sleep(_PAUSE)

    async def use_spare_room(self) -> None:
        """Take in what has changed, and start the games that there is room for."""
        await self.refresh()
        self.games.close_tables()
        if self._scheduler.has_spare_room:
            until = time.monotonic() + _SLICE
            while (drawn := self._draw_table()) and time.monotonic() < until:
                pass
            self.games.start_games()
            if drawn:
                self.wake()
        elif self._scheduler.has_work:  # it goes first, and is usually done in a moment
            self.wake()

    def _draw_table(self) -> bool:
        """Open a table for the first ladder that has one, and return whether any had."""
        for draws in self._draws:
            if table := draws.next_table(self.games.tables):
                self.games.add(table)
                self._draws.remove(draws)
                self._draws.append(draws)
                return True
        return False
