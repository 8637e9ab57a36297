"""A bot's running command, on this machine and outside any sandbox."""

import asyncio
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

from arena.common.errors import ArenaError
from arena.programs import failures
from arena.programs.pipes import BoundedLog, LineReader, pipe
from arena.system.children import clean_environment

LOAD_TIME = 60.0  # seconds

_TIME_TO_EXIT = 3.0  # seconds, after the end of its input and again after SIGTERM
_REAPER = Path(__file__).with_name("reaper.py")


def check_platform() -> None:
    """Raise ArenaError where bots cannot run as processes of their own."""
    if sys.platform == "win32":
        raise ArenaError("On Windows, run bots that are not Python files under WSL.")


class Process:
    """A shell command that runs under the reaper, and is followed on the running event loop."""

    def __init__(
        self,
        command: str,
        folder: Path,
        env: Mapping[str, str],
        output: BoundedLog,
        stdin: IO[bytes] | None = None,
        stdout: IO[bytes] | None = None,
    ) -> None:
        """Start the command in `folder`, and hand the files `stdin` and `stdout` over to it.

        `output` gets its standard error, and its standard output unless that goes to `stdout`.
        """
        check_platform()
        self.command, self.output = command, output
        self.ended: asyncio.Future[int] = asyncio.Future()
        """The exit status. Wait for it with `asyncio.wait`, which never cancels it."""
        (their_control, self._control), (errors, their_errors) = pipe(), pipe()
        try:
            self._reaper = subprocess.Popen(
                [sys.executable, "-I", "-S", _REAPER, str(their_control.fileno()), command],
                cwd=folder,
                env={**clean_environment(), "ARENA_PYTHON": sys.executable, **env},
                stdin=stdin or subprocess.DEVNULL,
                stdout=stdout or their_errors,
                stderr=their_errors,
                pass_fds=[their_control.fileno()],
                start_new_session=True,
            )
        finally:
            for file in filter(None, (their_control, their_errors, stdin, stdout)):
                file.close()
        # The reaper holds this pipe open for as long as it lives.
        LineReader(errors, output.add).closed.add_done_callback(self._end)

    def ask_to_stop(self) -> None:
        """Send SIGTERM to the command's process group, so that a bot can finish its games."""
        with suppress(OSError, ValueError):
            self._control.write(b"!")

    async def stop(self, after_input: bool = False) -> None:
        """Send SIGTERM, and kill the command and its descendants if it does not end in a moment.

        With `after_input`, it first gets a moment to end because its input has been closed.
        """
        try:
            if after_input:
                await asyncio.wait([self.ended], timeout=_TIME_TO_EXIT)
            self.ask_to_stop()
            await asyncio.wait([self.ended], timeout=_TIME_TO_EXIT)
        finally:
            self._control.close()
        await asyncio.wait([self.ended], timeout=5)

    def failure(self, what: str) -> str:
        """Return a report of `what` happened, with the command, its exit and its last output."""
        ending = [f"It {self.ending()}."] if self.ended.done() else []
        output = failures.last_output(list(self.output.last_lines)[-12:]) or [failures.NO_OUTPUT]
        return failures.report(what, self.command, [*ending, *output])

    def ending(self) -> str:
        """Return "ended with exit code N". Call it only once `ended` is done."""
        return failures.ending(self.ended.result())

    def _end(self, _: object) -> None:
        self._control.close()
        self.ended.set_result(self._reaper.wait())
