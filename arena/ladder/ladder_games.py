"""Starting the games of all ladders' open tables, with whatever the tournaments leave free."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from arena.common import metrics
from arena.common.profiles import is_house
from arena.ladder.entrants import LadderEntrant
from arena.ladder.table import LadderTable
from arena.referee.seat import Seat
from arena.referee.session import Session
from arena.rules.board import deal
from arena.scheduler.game_writer import GameWriter
from arena.scheduler.live_games import GameOrder, LiveGames
from arena.scheduler.players import Players
from arena.scheduler.scheduler import Scheduler
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_TIMEOUT
from arena.v1.games_pb2 import Game

log = logging.getLogger(__name__)

_SIT_OUT = 60  # seconds for which a bot that did not answer is left alone, unless it reconnects
_HOUSE_GAMES = 2  # at once; this leaves every house bot room for tournaments


class LadderGames:
    """The open tables, in the order in which they get free bots and cores."""

    def __init__(
        self, players: Players, scheduler: Scheduler, live_games: LiveGames, writer: GameWriter
    ) -> None:
        self.tables: list[LadderTable] = []
        self.on_end: Callable[[], None] = lambda: None
        """Called when a game has ended."""
        self.sitting_out: dict[str, float] = {}
        """The bots that did not answer, with the seconds until they are tried again."""
        self._players, self._scheduler = players, scheduler
        self._live_games, self._writer = live_games, writer

    def can_play(self, entrant: LadderEntrant) -> bool:
        """Return whether the ladder may use the entrant, as soon as it is no longer busy."""
        if entrant.submission:
            return self._players.runner_pool.free_for(entrant.submission) is not None
        return not (entrant.bot in self.sitting_out or self._is_wanted(entrant.bot))

    def add(self, table: LadderTable) -> None:
        """Open a table. A version's first goes before all others."""
        self.tables.insert(0 if table.is_first else len(self.tables), table)

    def tick(self, seconds: float) -> None:
        """Let that much time pass for the bots that are sitting out."""
        waiting = self.sitting_out.items()
        self.sitting_out = {bot: left - seconds for bot, left in waiting if left > seconds}

    def close_tables(self) -> None:
        """Forget the tables that are over, and those with a bot that can no longer play."""
        self.tables = [
            table
            for table in self.tables
            if table.is_playing or (table.can_go_on() and all(map(self.can_play, table.entrants)))
        ]

    def start_games(self) -> None:
        """Start the next game of each table whose bots are free and not awaited by an older one."""
        playing = [table for table in self.tables if table.is_playing]
        taken = Counter(bot for table in playing for bot in table.connected)
        # A tournament that waits for one of those bots must find a core when the bot is free.
        may_take_cores = not any(map(self._is_wanted, taken))
        for table in self.tables:
            has_core = table.has_core() and (may_take_cores or not table.needs_core)
            if table.is_playing or not has_core:
                continue
            has_bots = all(taken[b] < (_HOUSE_GAMES if is_house(b) else 1) for b in table.connected)
            if has_bots and table.has_sessions() and self._scheduler.has_spare_room:
                game, seats = table.next_game()
                save, on_end = partial(self._save, table, seats), partial(self._ended, table)
                self._live_games.start(GameOrder(game, deal(table.seed, 0), seats, save, on_end))
            taken.update(table.connected)

    def _is_wanted(self, bot: str) -> bool:
        return not is_house(bot) and self._scheduler.runs.can_use(bot)

    async def _save(self, table: LadderTable, seats: Sequence[Seat], game: Game) -> bool:
        """Store the game, unless a connected bot never answered and so may have been away."""
        turns, counts = Counter(game.replay.seats), True
        for number, (seat, result) in enumerate(zip(seats, game.results, strict=True)):
            is_silent = result.ending in (ENDING_TIMEOUT, ENDING_DISCONNECT) and turns[number] == 1
            if is_silent and isinstance(seat, Session) and seat.bot in table.connected:
                self.sitting_out[seat.bot], counts = _SIT_OUT, False
                seat.notify(
                    "The bot did not answer its first turn of a ladder game within "
                    f"{game.time_control.move_time_ms} ms. That game does not count, and the "
                    f"ladder tries again in {_SIT_OUT} s."
                )
                log.info("A bot did not answer on the ladder", extra={"bot": seat.bot})
        return counts and await self._writer.store(game)

    def _ended(self, table: LadderTable, counts: bool) -> None:
        table.game_ended(counts)
        metrics.LADDER_GAMES.labels("comparison" if table.compares else "rated").inc(counts)
        self._scheduler.bots_freed(table.connected)
        self.on_end()
