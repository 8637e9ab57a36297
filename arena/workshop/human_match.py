"""A person's games against local bots, one after another, for `arena play human`."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from functools import partial
from itertools import count
from typing import Self

from arena.common.errors import NotFound
from arena.common.settings import Settings
from arena.referee.human_table import HumanTable
from arena.referee.seat import Seat, announce_start
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_ILLEGAL, TimeControl
from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import GameEnd
from arena.workshop.local_bot import local_bot
from arena.workshop.local_referee import LocalReferee
from arena.workshop.series import HUMAN, Series, game_id

_HUMAN_MOVE_MS = 24 * 3_600_000


class HumanMatch:
    """Keeps the series' bots running for the length of an `async with` block.

    The bots sit in their order around the person. Each game has the series' next board.
    """

    def __init__(
        self,
        series: Series,
        seat: int,
        log: Callable[[str, str], None],
        on_result: Callable[[Game, Mapping[int, str]], None],
    ) -> None:
        """`on_result` gets each finished game, and what is known of its bots' forfeits by seat."""
        self.latest: HumanTable
        self._series, self._seat, self._log, self._on_result = series, seat, log, on_result
        self._tables: dict[str, HumanTable] = {}
        self._task: asyncio.Task[None] | None = None
        self._ids, self._starting = count(10**15), asyncio.Lock()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            self._referee = referee = await stack.enter_async_context(LocalReferee())
            self._bots = [
                await stack.enter_async_context(
                    local_bot(spec, referee, partial(self._log, spec.name))
                )
                for spec in self._series.specs
            ]
            stack.push_async_callback(self._stop, "The command has ended.")
            for bot in self._bots:
                bot.start()
            await self.start()
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    def table(self, id: str) -> HumanTable:
        """Return the game with that id. Raises NotFound."""
        if id not in self._tables:
            raise NotFound("This command has played no such game.")
        return self._tables[id]

    async def start(self) -> HumanTable:
        """Start the next game in place of any that is running. Raises ArenaError if a bot fails."""
        async with self._starting:
            await self._stop("You have started another game since.")
            seats = [await bot.seat(len(self._bots) + 1) for bot in self._bots]
            table = self.latest = self._new_table(seats)
            seats.insert(self._seat, table.human)
            self._tables[table.game.id] = table
            self._task = asyncio.create_task(self._play(table, seats))
            return table

    def _new_table(self, seats: list[Seat]) -> HumanTable:
        series, number, own = self._series, len(self._tables), self._seat
        board = number % len(series.positions) if series.positions else number
        game = Game(id=game_id(number), board_number=board, human_seat=own)
        game.time_control.CopyFrom(TimeControl(move_time_ms=series.move_ms, bank_ms=series.bank_ms))
        for spec, seat in zip(series.specs, seats, strict=True):
            game.bots.append(spec.name)
            game.versions.append(spec.program.label(seat.version))
        move_times = list(map(series.move_time_of, range(len(seats))))
        game.bots.insert(own, HUMAN)
        game.versions.insert(own, "")
        move_times.insert(own, _HUMAN_MOVE_MS)
        if series.positions:
            game.replay.start_position = str(series.start(board))
        return HumanTable(game, series.start(board), move_times, self._referee.clock)

    async def _play(self, table: HumanTable, seats: list[Seat]) -> None:
        game = table.game
        announce_start(game, seats, table.move_times)
        try:
            await table.play(seats, Settings().grace, self._ids)
        finally:
            for seat in seats:
                seat.end(GameEnd(game_id=game.id, results=game.results, aborted=not game.results))
        others = (seat for seat in range(len(seats)) if seat != self._seat)
        causes = {
            seat: await bot.recover(late=game.results[seat].ending != ENDING_ILLEGAL)
            for seat, bot in zip(others, self._bots, strict=True)
            if game.results[seat].ending != ENDING_FINISHED
        }
        self._on_result(game, causes)

    async def _stop(self, reason: str) -> None:
        """Stop the latest game, or if it is finished, wait until it has been reported."""
        if self._task:
            if not self.latest.has_ended:
                self.latest.stop(reason)
                self._task.cancel()
            await asyncio.wait([self._task])
