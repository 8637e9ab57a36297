"""A process that referees local games: `python -m arena.workshop.worker CONNECTION NUMBERS STOP`.

The arguments are descriptors. The order comes and the reports leave on CONNECTION, and the games'
numbers come on NUMBERS. The worker ends when they run out, or when STOP closes, as it does however
the command ends.
"""

import asyncio
import json
import os
import signal
import sys
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

import uvloop

from arena.common.errors import ArenaError
from arena.referee.seat import Seat
from arena.rules import record
from arena.system.file_limit import allow_many_files
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_ILLEGAL, TimeControl
from arena.v1.games_pb2 import Game
from arena.workshop.local_bot import LocalBot, local_bot
from arena.workshop.local_referee import LocalReferee
from arena.workshop.series import (
    NUMBER_SIZE,
    Failed,
    Order,
    Played,
    Printed,
    Ready,
    Report,
    game_id,
    outcome_of_game,
)

_GATHER = 0.02  # seconds for which reports pile up, since waking the command costs as much as moves
_LOADING = 8  # bots at once, so that each has enough of the core to load in its time


class Worker:
    """Plays its share of a series, and reports to the command."""

    def __init__(self, connection: Connection, numbers: int) -> None:
        self._order: Order = connection.recv()
        self._series = series = self._order.series
        self._control = TimeControl(move_time_ms=series.move_ms, bank_ms=series.bank_ms)
        self._connection, self._numbers = connection, numbers
        self._reports: list[Report] = []
        os.set_blocking(numbers, False)

    async def work(self, stop: int) -> None:
        """Start the bots, play until the games run out or `stop` closes, and stop the bots."""
        loop = asyncio.get_running_loop()
        async with LocalReferee() as self._referee:
            lineups = [self._lineup() for _ in range(self._order.jobs)]
            playing = asyncio.create_task(self._play_all(lineups))
            loop.add_reader(stop, lambda: (loop.remove_reader(stop), playing.cancel()))
            await asyncio.wait([playing])
            self._send_reports()
            await asyncio.gather(*(bot.stop() for lineup in lineups for bot in lineup))
        self._send_reports()
        if not playing.cancelled():
            playing.result()

    def _lineup(self) -> list[LocalBot]:
        """Return one job's own copy of every bot."""
        specs = self._series.specs
        return [local_bot(spec, self._referee, partial(self._log, spec.name)) for spec in specs]

    async def _play_all(self, lineups: list[list[LocalBot]]) -> None:
        bots = [bot for lineup in lineups for bot in lineup]
        try:
            versions = {}
            for place, bot in enumerate(bots):
                for loading in bots[place : place + _LOADING]:
                    loading.start()
                versions[bot.spec.name] = _version(bot, await bot.seat(self._series.stage.players))
            self._report(Ready(versions))
            self._send_reports()
            async with asyncio.TaskGroup() as jobs:
                for lineup in lineups:
                    jobs.create_task(self._keep_playing(lineup))
        except* (ArenaError, OSError) as errors:
            self._report(Failed(str(errors.exceptions[0])))

    async def _keep_playing(self, lineup: list[LocalBot]) -> None:
        while True:
            try:
                number = os.read(self._numbers, NUMBER_SIZE)
            except BlockingIOError:
                await asyncio.sleep(0.005)
                continue
            if not number:
                return
            self._report(await self._play(int.from_bytes(number), lineup))

    async def _play(self, number: int, lineup: list[LocalBot]) -> Played:
        series = self._series
        table, board = series.seats(number), series.board(number)
        bots = [lineup[bot] for bot in table]
        seats = [await bot.seat(len(bots)) for bot in bots]
        game = Game(
            id=game_id(number),
            bots=[bot.spec.name for bot in bots],
            versions=list(map(_version, bots, seats)),
            board_number=board,
            time_control=self._control,
        )
        move_times = list(map(series.move_time_of, table)) if series.move_times else []
        await self._referee.play(game, series.start(board), seats, move_times)
        causes = {
            seat: await bots[seat].recover(late=result.ending != ENDING_ILLEGAL)
            for seat, result in enumerate(game.results)
            if result.ending != ENDING_FINISHED
        }
        line = ""
        if self._order.with_records:
            line = f"{json.dumps(record.to_json(series.record_of(game)))}\n"
        return Played(number, game.SerializeToString(), outcome_of_game(table, game), line, causes)

    def _log(self, bot: str, line: str) -> None:
        if self._order.with_output:
            self._report(Printed(bot, line))

    def _report(self, report: Report) -> None:
        if not self._reports:
            asyncio.get_running_loop().call_later(_GATHER, self._send_reports)
        self._reports.append(report)

    def _send_reports(self) -> None:
        """Send what has piled up. While the command does not take it, the clock stands still."""
        reports, self._reports = self._reports, []
        if reports:
            with suppress(OSError):  # the command has gone, which STOP shows too
                self._connection.send(reports)


def _version(bot: LocalBot, seat: Seat) -> str:
    return bot.spec.program.label(seat.version)


def main(connection: int, numbers: int, stop: int) -> None:
    """Work for the command that started this process, which also answers Ctrl-C for it."""
    signal.signal(signal.SIGINT, lambda *_: None)  # bots would inherit SIG_IGN
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    allow_many_files()
    with suppress(EOFError):  # the command was killed before it sent an order
        uvloop.run(Worker(Connection(connection), numbers).work(stop))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
