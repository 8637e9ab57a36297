"""A bot's running command, with its output as a bounded log."""

import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import IO

from arena.common.errors import ArenaError
from arena.programs import failures
from arena.system.children import clean_environment

Log = Callable[[str], None]

LONGEST_LINE = 4096
_REAPER = Path(__file__).with_name("reaper.py")


class Process:
    """A shell command that runs under the reaper. Any thread may call its methods."""

    def __init__(
        self,
        command: str,
        folder: Path,
        env: Mapping[str, str],
        log: Log,
        listen: Callable[[str], bool] = lambda line: False,
        quota: int | None = None,
    ) -> None:
        """Start the command in `folder`.

        `listen` sees each line of standard output, and returns whether it has used the line. `log`
        gets the rest, up to `quota` bytes between two calls of `send`.
        """
        if sys.platform == "win32":
            raise ArenaError("On Windows, run bots that are not Python files under WSL.")
        self.command = command
        self.ended: Future[int] = Future()
        """The command's exit status, set once all its output has been read."""
        self.ended.set_running_or_notify_cancel()
        self.last_lines: deque[str] = deque(maxlen=12)
        self._log, self._quota, self._logged = log, quota, 0
        theirs, ours = os.pipe()
        self._control = os.fdopen(ours, "wb", buffering=0)
        try:
            self._reaper = subprocess.Popen(
                [sys.executable, "-I", "-S", _REAPER, str(theirs), command],
                cwd=folder,
                env={**clean_environment(), "ARENA_PYTHON": sys.executable, **env},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[theirs],
                start_new_session=True,
            )
        finally:
            os.close(theirs)
        threading.Thread(target=self._follow, args=(listen,), daemon=True).start()

    def send(self, line: str) -> None:
        """Write a line to the command's input, and renew its quota of logged output."""
        self._logged = 0
        with suppress(OSError, ValueError):  # it has ended, which `ended` will say
            if stdin := self._reaper.stdin:
                stdin.write(line.encode() + b"\n")
                stdin.flush()

    def close_input(self) -> None:
        """Close the command's input, so that its next read finds the end of the file."""
        with suppress(OSError):
            if self._reaper.stdin:
                self._reaper.stdin.close()

    def ask_to_stop(self) -> None:
        """Send SIGTERM to the command's process group, so that a bot can finish its games."""
        with suppress(OSError, ValueError):
            self._control.write(b"!")

    def kill(self) -> None:
        """Have the reaper kill the command and its descendants. `ended` says when that is done."""
        self._control.close()

    def failure(self, what: str) -> str:
        """Return a report of `what` happened, with the command, its exit and its last output."""
        ending = [f"It {self.ending()}."] if self.ended.done() else []
        output = failures.last_output(self.last_lines.copy()) or [failures.NO_OUTPUT]
        return failures.report(what, self.command, [*ending, *output])

    def ending(self) -> str:
        """Return "ended with exit code N", waiting for the command to end if it has not."""
        return failures.ending(self.ended.result())

    def _follow(self, listen: Callable[[str], bool]) -> None:
        errors = threading.Thread(target=self._read, args=(self._reaper.stderr, None), daemon=True)
        errors.start()
        self._read(self._reaper.stdout, listen)
        errors.join()
        status = self._reaper.wait()
        self.kill()
        self.close_input()
        self.ended.set_result(status)

    def _read(self, pipe: IO[bytes] | None, listen: Callable[[str], bool] | None) -> None:
        assert pipe
        with pipe:
            while data := pipe.readline(LONGEST_LINE):
                cut = False
                while not data.endswith(b"\n") and (more := pipe.readline(LONGEST_LINE)):
                    data, cut = data[-LONGEST_LINE:] + more, True  # its end may be an answer
                line = data.decode(errors="replace").rstrip("\r\n")
                if not (listen and listen(line)) or cut:
                    self._keep(f"[a long line was cut] {line[-200:]}" if cut else line)

    def _keep(self, line: str) -> None:
        self.last_lines.append(line)
        before, self._logged = self._logged, self._logged + len(line) + 1
        with suppress(OSError):  # a log that has gone must not block the bot
            if self._quota is None or self._logged <= self._quota:
                self._log(line)
            elif before <= self._quota:
                self._log(f"[the output was cut after {self._quota:,} bytes in this turn]")
