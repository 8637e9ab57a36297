"""The rerun behind `arena game repro`, which gives a bot a past game's turns with no deadline."""

import asyncio
import time
from bdb import BdbQuit
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arena.common.errors import ArenaError
from arena.programs.pipes import Log
from arena.programs.stdio import Decision
from arena.referee.game import RefereedGame
from arena.rules.record import Record, positions
from arena.v1 import referee_pb2
from arena.v1.game_pb2 import TimeControl
from arena.v1.games_pb2 import Game
from arena.workshop.local_bot import process_bot
from arena.workshop.local_referee import LocalReferee
from arena.workshop.series import BotSpec
from fishbot.thinking import decide
from fishbot.turn import Choose, Turn

_PAUSE = 0.01  # seconds: the most that a wait counts for


@dataclass(frozen=True, slots=True)
class Rerun:
    """The turns of one seat in a past game that a bot is to be given again."""

    game: Game
    seat: int
    turns: Sequence[referee_pb2.Turn]

    @staticmethod
    def of(record: Record, control: TimeControl, seat: int, plies: Sequence[int]) -> "Rerun":
        """Return the turns at these plies, from 1, as the referee wrote them in the game."""
        game = Game(id=record.id or "record", bots=record.bots, time_control=control)
        refereed, turns = RefereedGame(game, next(positions(record)), 0), []
        for ply in record.plies:
            turns.append(refereed.turn())
            refereed.answer(ply.action, charged_ms=ply.ms)
        return Rerun(game, seat, [turns[ply - 1] for ply in plies])

    def sdk_turns(self) -> Iterator[Turn]:
        """Yield the turns as a Python bot gets them, with a clock that stops in a debugger."""
        return (_UnhurriedTurn(message, tuple(self.game.bots)) for message in self.turns)


class _UnhurriedTurn(Turn):
    """A turn whose time runs while the bot works, and hardly at all while it is in a debugger.

    If the time never ran, a bot that thinks until its time is nearly up would never answer.
    """

    def __init__(self, message: referee_pb2.Turn, bots: tuple[str, ...]) -> None:
        super().__init__(message, bots, 0)
        self._left = message.time_left_ms / 1000
        self._read = time.monotonic(), time.process_time()

    @property
    def time_left_ms(self) -> float:
        (wall, work), self._read = self._read, (time.monotonic(), time.process_time())
        passed = self._read[0] - wall
        self._left -= min(passed, self._read[1] - work + _PAUSE)
        return max(0.0, 1000 * self._left)


def ask_function(choose: Choose, rerun: Rerun) -> list[Decision]:
    """Return a Python bot's decisions. It runs on this thread, so a debugger has the terminal."""
    return [decide(choose, turn, (KeyboardInterrupt, BdbQuit)) for turn in rerun.sdk_turns()]


def ask_program(spec: BotSpec, log: Log, rerun: Rerun) -> list[Decision]:
    """Start a program, and return its decision for each turn. Raises ArenaError if it ends."""
    return asyncio.run(_ask_program(spec, log, rerun))


async def _ask_program(spec: BotSpec, log: Log, rerun: Rerun) -> list[Decision]:
    players = len(rerun.game.bots)
    async with LocalReferee() as referee, process_bot(spec, referee, log, debugging=True) as bot:
        seat = await bot.seat(players)
        asking = asyncio.create_task(referee.ask(seat, rerun.game, rerun.seat, rerun.turns))
        await asyncio.wait((asking, bot.process.ended), return_when=asyncio.FIRST_COMPLETED)
        answers = None if asking.cancel() else asking.result()
        # A stdio bot that ends gives no action, which may just have closed the last turn.
        if answers is None or (bot.process.ended.done() and answers and answers[-1][0] is None):
            raise ArenaError(bot.process.failure(f"{spec.name} did not answer `turn`."))
        return answers
