"""Starting, stopping and showing the ladders. The director follows what is stored here."""

import logging

from arena.common.errors import Invalid, OverLimit
from arena.common.text import checked_name
from arena.ladder.director import LadderDirector
from arena.ladder.entrants import LadderEntrants
from arena.scheduler.players import Players
from arena.store import games, ladders
from arena.store.database import Database
from arena.usecases.ratings import table_size
from arena.usecases.status import ServerStatus
from arena.v1.game_pb2 import TimeControl
from arena.v1.ladder_pb2 import Ladder

log = logging.getLogger(__name__)

_LONGEST_MOVE_MS, _LONGEST_BANK_MS = 5000, 60_000  # tournaments have to wait for a whole game
_PRECISIONS = range(5, 401)
_BACKLOG_SHOWN = 20


class Ladders:
    """What the admin can do with the ladders, and what callers can learn about them."""

    def __init__(
        self, db: Database, director: LadderDirector, players: Players, status: ServerStatus
    ) -> None:
        self._db, self._director, self._players, self._status = db, director, players, status

    async def start(self, requested: Ladder) -> Ladder:
        """Start the ladder of a table size, or replace its options, and return it."""
        options = _checked(requested)
        options.start_time.GetCurrentTime()
        await self._db.write_all(ladders.save_commands(options))
        await self._director.reload()
        await self._director.use_spare_room()  # so that the answer shows it at work
        log.info("Ladder started", extra={"players": options.players, "tag": options.tag})
        return next((each for each in await self.all() if each.players == options.players), options)

    async def stop(self, players: int) -> list[Ladder]:
        """Stop the ladder of that table size, or every ladder for 0, and return those stopped."""
        size = players and table_size(players)
        stopped = [each for each in await ladders.load(self._db) if size in (0, each.players)]
        await ladders.delete(self._db, [each.players for each in stopped])
        await self._director.reload()
        for each in stopped:
            log.info("Ladder stopped", extra={"players": each.players})
        return stopped

    async def all(self) -> list[Ladder]:
        """Return the ladders with what each is doing, in order of table size."""
        await self._director.refresh()
        return [self._shown(ladder) for ladder in self._director.ladders.values()]

    async def count_games(self) -> int:
        """Return how many games all ladders have ever played."""
        return await games.Listing(self._db, ladder=True).count()

    def why_waiting(self, ladder: LadderEntrants) -> str:
        """Return why a ladder with a backlog plays no game, or an empty string if it plays."""
        size, entrants = ladder.options.players, ladder.by_bot.values()
        if self._count_running(ladder):
            return ""
        if self._status.why_no_games:
            return self._status.why_no_games
        if len(entrants) < size:
            return f"A table needs {size} bots, and the ladder has {len(entrants)}."
        pool = self._players.runner_pool
        for entrant in map(ladder.by_bot.__getitem__, sorted(ladder.backlog)):
            for code in (entrant.submission, entrant.previous if entrant.needs_comparing else None):
                if code and ladder.lacks_runner(code):
                    return f"The ladder is waiting for a runner. {pool.why_not(code)}"
        if not any(ladder.can_rate(bot) or ladder.can_compare(bot) for bot in ladder.backlog):
            return "The ladder's latest games have failed, or have yet to be counted."
        return "The ladder is waiting for free bots and cores. Trials and tournaments go first."

    def _shown(self, ladder: LadderEntrants) -> Ladder:
        shown = Ladder(bots=len(ladder.by_bot), backlog=len(ladder.backlog))
        shown.MergeFrom(ladder.options)
        ratings = (ladder.by_bot[bot].rating for bot in ladder.backlog)
        least_certain = sorted(ratings, key=lambda rating: (-rating.error, rating.bot))
        shown.backlog_ratings.extend(least_certain[:_BACKLOG_SHOWN])
        shown.games_running = self._count_running(ladder)
        if not ladder.by_bot:
            shown.activity = "The ladder is waiting for bots to be submitted or to come online."
        elif ladder.backlog:
            shown.activity = self.why_waiting(ladder) or "The ladder is playing."
        else:
            shown.activity = "The ladder is resting, since every version is rated well enough."
        return shown

    def _count_running(self, ladder: LadderEntrants) -> int:
        return sum(t.is_playing for t in self._director.games.tables if t.ladder is ladder)


def _checked(requested: Ladder) -> Ladder:
    """Return only what the admin may choose, with defaults filled in. Raises an ArenaError."""
    asked, is_set = requested.time_control, requested.HasField("time_control")
    control = TimeControl(move_time_ms=asked.move_time_ms if is_set else 100, bank_ms=asked.bank_ms)
    if not control.move_time_ms:
        raise Invalid("The move time must be at least 1ms.")
    if control.move_time_ms > _LONGEST_MOVE_MS or control.bank_ms > _LONGEST_BANK_MS:
        raise OverLimit(
            f"A ladder allows at most {_LONGEST_MOVE_MS}ms a move and {_LONGEST_BANK_MS}ms of "
            "bank, since trials and tournaments have to wait for its games to end."
        )
    if (precision := requested.precision or 30) not in _PRECISIONS:
        raise Invalid(f"The precision must be from {_PRECISIONS[0]} to {_PRECISIONS[-1]} Elo.")
    tag = requested.tag and checked_name(requested.tag, "tag")
    players = table_size(requested.players)
    return Ladder(players=players, time_control=control, tag=tag, precision=precision)
