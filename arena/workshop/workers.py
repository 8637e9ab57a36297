"""The command's side of a local series: a worker process for each core, and the games in order.

The workers take game numbers from one shared pipe, so none waits for the command or for another.
"""

import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection, Pipe, wait
from typing import Self

from arena.common.errors import ArenaError
from arena.programs import failures
from arena.programs.pipes import pipe
from arena.programs.process import check_platform
from arena.system.children import python
from arena.system.cores import cores
from arena.v1.games_pb2 import Game
from arena.workshop.series import NUMBER_SIZE, Failed, Order, Played, Printed, Ready, Report, Series

_AHEAD = 512  # games that are handed out and not reported yet. Their numbers fit the smallest pipe.


class Workers:
    """Runs a series' workers for the length of a `with` block, on the main thread.

    Ctrl-C ends the series and sets `interrupted`. A second one does not wait for the bots to exit.
    """

    def __init__(
        self,
        series: Series,
        jobs: int,
        with_records: bool,
        log: Callable[[str, str], None] | None,
        first: int = 0,
    ) -> None:
        """`jobs` games run at once, from the one numbered `first` on.

        `log` gets a bot's name with each line that the bot prints.
        """
        self.interrupted = False
        self._series, self._log, self._first = series, log, first
        jobs = min(jobs, series.stage.games - first)
        count = min(jobs, cores())
        shares = [len(range(worker, jobs, count)) for worker in range(count)]
        self._orders = [Order(series, share, with_records, bool(log)) for share in shares]
        self._numbers = iter(range(first, series.stage.games))
        self._workers: dict[Connection, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        check_platform()
        (numbers, self._queue), (stop, self._stop) = pipe(), pipe()
        self._previous_handler = signal.signal(signal.SIGINT, self._interrupt)
        # Workers share the terminal's Ctrl-Z, and must be deaf to its Ctrl-C from their start.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            for order in self._orders:
                self._start(order, numbers.fileno(), stop.fileno())
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
            numbers.close()
            stop.close()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.close()
        try:
            for _report in self._reports():  # what bots print as they exit still goes to the log
                pass
        finally:
            self._queue.close()
            signal.signal(signal.SIGINT, self._previous_handler)

    def boards(
        self, on_forfeit: Callable[[Game, int, str], None], versions: Mapping[str, str]
    ) -> Iterator[list[Played]]:
        """Yield the games, those of one table on one board at a time. Raises ArenaError.

        They come in the order in which they were scheduled. Taken as they end, short games would
        count before long ones. `on_forfeit` gets a game, a seat and a cause at once. No game
        starts unless the bots that are in `versions` have those versions.
        """
        loading, played = len(self._orders), dict[int, Played]()
        first, size = self._first, self._series.games_a_board
        for report in self._reports():
            if self.interrupted:
                return
            if isinstance(report, Failed):
                raise ArenaError(report.why)
            if isinstance(report, Ready):
                _check_versions(report.versions, versions)
                if not (loading := loading - 1):  # no game shares its core with a bot that loads
                    self._hand_out(_AHEAD)
                continue
            self._hand_out(1)
            played[report.number] = report
            for seat, cause in report.causes.items():
                on_forfeit(report.game, seat, cause)
            while all(number in played for number in range(first, first + size)):
                yield [played.pop(number) for number in range(first, first + size)]
                first += size

    def _start(self, order: Order, numbers: int, stop: int) -> None:
        ours, theirs = Pipe()
        with theirs:
            passed = [theirs.fileno(), numbers, stop]
            self._workers[ours] = subprocess.Popen(
                python("arena.workshop.worker", *map(str, passed)),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=passed,
            )
        ours.send(order)

    def _hand_out(self, count: int) -> None:
        """Queue that many more games, and close the queue if there are no more."""
        numbers = [number.to_bytes(NUMBER_SIZE) for number in islice(self._numbers, count)]
        if numbers:
            with suppress(BrokenPipeError):  # the workers have ended, and their reports say why
                self._queue.write(b"".join(numbers))
        if len(numbers) < count:
            self._queue.close()

    def _reports(self) -> Iterator[Ready | Played | Failed]:
        """Yield the workers' reports until all have ended, and log what their bots print."""
        while self._workers:
            for connection in wait(self._workers):
                assert isinstance(connection, Connection)
                for report in self._receive(connection):
                    if not isinstance(report, Printed):
                        yield report
                    elif self._log:
                        self._log(report.bot, report.line)

    def _receive(self, connection: Connection) -> list[Report]:
        with suppress(EOFError, OSError):
            return list(connection.recv())
        connection.close()
        status = self._workers.pop(connection).wait()
        return [Failed(f"A worker process {failures.ending(status)}.")] if status else []

    def _interrupt(self, *_: object) -> None:
        if self.interrupted:
            for worker in self._workers.values():
                worker.kill()
            signal.signal(signal.SIGINT, signal.default_int_handler)
        self.interrupted = True
        self._stop.close()


def _check_versions(found: Mapping[str, str], wanted: Mapping[str, str]) -> None:
    for bot, version in wanted.items():
        if found[bot] != version:
            raise ArenaError(
                f"{bot} has changed: it played the games so far as {version}, and is {found[bot]} "
                "now. Undo the change, or leave out --resume to start afresh."
            )
