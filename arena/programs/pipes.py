"""Reading a bot's output on the event loop, a little at a time, and keeping a bounded log of it."""

import asyncio
import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import IO

Log = Callable[[str], None]

LONGEST_LINE = 4096
_ONE_READ = 8192  # bytes, so that a flood holds the loop up only for a moment at a time
_READS_A_PIPE = 128  # enough to empty the largest one


def pipe() -> tuple[IO[bytes], IO[bytes]]:
    """Return the reading end and the writing end of a new pipe, both unbuffered."""
    read, write = os.pipe()
    return os.fdopen(read, "rb", buffering=0), os.fdopen(write, "wb", buffering=0)


class LineReader:
    """Passes what comes through a pipe to `take`, as one or more whole lines at a time.

    A line that grows to several times `LONGEST_LINE` is passed on in pieces, each longer than that.
    """

    def __init__(self, file: IO[bytes], take: Callable[[bytes], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self.closed: asyncio.Future[None] = self._loop.create_future()
        self._file, self._number, self._take, self._rest = file, file.fileno(), take, b""
        os.set_blocking(self._number, False)
        self._loop.add_reader(self._number, self._read)

    def catch_up(self) -> None:
        """Pass on what is in the pipe now."""
        for _ in range(_READS_A_PIPE):
            if self.closed.done() or not self._read():
                break

    def close(self) -> None:
        """Stop reading, and pass on a last line that has no end."""
        if not self.closed.done():
            self._loop.remove_reader(self._number)
            self._file.close()
            self.closed.set_result(None)
            if self._rest:
                self._take(self._rest + b"\n")

    def _read(self) -> bool:
        try:
            data = os.read(self._number, _ONE_READ)
        except BlockingIOError:
            return False
        if not data:
            self.close()
        elif data[-1] == 10 and not self._rest:
            self._take(data)
        else:
            lines, end, self._rest = (self._rest + data).rpartition(b"\n")
            if end:
                self._take(lines + end)
            if len(self._rest) > 8 * LONGEST_LINE:
                piece, self._rest = self._rest[: -2 * LONGEST_LINE], self._rest[-2 * LONGEST_LINE :]
                self._take(piece + b"\n")
        return bool(data)


class BoundedLog:
    """Passes a bot's lines to `log` until they reach a quota, and remembers the latest ones."""

    def __init__(self, log: Log, quota: int | None = None, period: str = "") -> None:
        """`period` names what the quota is for, such as a turn."""
        self.last_lines: deque[str] = deque(maxlen=25)
        self.logged = 0
        """The bytes that count against the quota. Set it to 0 when a new period begins."""
        self._log, self._quota, self._period = log, quota, period

    def add(self, data: bytes) -> None:
        """Take in whole lines."""
        lines = data.decode(errors="replace").split("\n")[:-1]
        self.last_lines.extend(map(_shown, lines[-25:]))
        with suppress(OSError):  # a log that has gone must not block the bot
            for line in map(_shown, lines):
                if self._quota is not None and self.logged > self._quota:
                    break
                self.logged += len(line) + 1
                if self._quota is not None and self.logged > self._quota:
                    line = (
                        f"[the output was cut after {self._quota:,} bytes in this {self._period}]"
                    )
                self._log(line)


def _shown(line: str) -> str:
    line = line.rstrip("\r")
    return f"[a long line was cut] {line[-200:]}" if len(line) >= LONGEST_LINE else line
