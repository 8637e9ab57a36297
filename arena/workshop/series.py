"""Local games between two to four bots, on duplicate boards and several at once."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from itertools import chain

from arena.competition.pairing import SEAT_ORDERS
from arena.competition.stage import Stage
from arena.rules.board import deal
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_ILLEGAL, TimeControl
from arena.v1.games_pb2 import Game
from arena.workshop.local_bot import BotSpec, LocalBot
from arena.workshop.local_referee import LocalReferee


@dataclass(frozen=True, slots=True)
class Series:
    """The bots, boards and clock of a local match. `on_forfeit` gets a game, a seat and a cause."""

    specs: Sequence[BotSpec]
    boards: int
    seed: int
    control: TimeControl
    jobs: int
    """How many games run at once. Each has its own process of every bot."""
    on_forfeit: Callable[[Game, int, str], None] = lambda game, seat, cause: None

    async def play(self, on_board: Callable[[list[Game]], bool | None]) -> None:
        """Play until the boards run out, or `on_board` returns True.

        `on_board` gets all the games of one board after another, in the order that they were
        scheduled. Taken as they end, short games would count before long ones.
        """
        players = len(self.specs)
        stage, size = Stage.of(players, self.boards, [tuple(range(players))]), self.games_a_board
        numbers, played = iter(range(stage.games)), dict[int, Game]()
        progress = asyncio.Event()

        async def keep_playing(lineup: list[LocalBot]) -> None:
            for number in numbers:
                played[number] = await self._game(referee, lineup, stage, number)
                progress.set()

        async with AsyncExitStack() as stack:
            referee = await stack.enter_async_context(LocalReferee())
            lineups = [
                [
                    await stack.enter_async_context(LocalBot(spec, referee, players))
                    for spec in self.specs
                ]
                for _ in range(min(self.jobs, stage.games))
            ]
            for bot in chain.from_iterable(lineups):
                await bot.session()  # so that no game shares its core with a bot that is loading
            tasks = [asyncio.create_task(keep_playing(lineup)) for lineup in lineups]
            stack.push_async_callback(_cancel, tasks)
            for task in tasks:
                task.add_done_callback(lambda _: progress.set())
            for first in range(0, stage.games, size):
                board = range(first, first + size)
                while not all(number in played for number in board):
                    for task in filter(asyncio.Task.done, tasks):
                        task.result()
                    await progress.wait()
                    progress.clear()
                if on_board([played.pop(number) for number in board]):
                    return

    @property
    def games_a_board(self) -> int:
        """Return how many games each board takes, which is one for each seat order."""
        return len(SEAT_ORDERS[len(self.specs)])

    async def _game(
        self, referee: LocalReferee, lineup: list[LocalBot], stage: Stage, number: int
    ) -> Game:
        seats, board = stage.seats(number), stage.board(number)
        sessions = [await lineup[index].session() for index in seats]
        game = Game(
            id=f"local-{number + 1}",
            bots=[self.specs[index].name for index in seats],
            versions=[session.version for session in sessions],
            board_number=board,
            time_control=self.control,
        )
        await referee.play(game, deal(self.seed, board), sessions)
        for seat, result in enumerate(game.results):
            if result.ending != ENDING_FINISHED:
                cause = await lineup[seats[seat]].recover(late=result.ending != ENDING_ILLEGAL)
                self.on_forfeit(game, seat, cause)
        return game


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
