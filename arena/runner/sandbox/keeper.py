"""The runner's end of a sandbox's keeper, the witness to signals from outside the sandbox.

An exit status cannot show who ended a bot, because a bot can exit with any code and signal itself.
But it cannot reach its keeper, whereas whatever stops a service or a tree of processes does.
"""

import asyncio
import os
import stat
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from arena.runner.sandbox import keep
from arena.system import die_with_parent
from arena.system.children import spawn

SIGNAL_SPREAD = 0.5
"""The seconds within which a signal that is sent to many processes is taken to reach them all."""


class Keeper:
    """A process that runs a command as its child, and outlives it by `SIGNAL_SPREAD`.

    Wait for its futures with `asyncio.wait`, which never cancels them.
    """

    def __init__(
        self,
        command: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        stdin: IO[bytes] | None,
        stdout: IO[bytes] | None,
        theirs: Sequence[IO[bytes]],
    ) -> None:
        """Start the command, and hand the files `theirs` over to it. Raises OSError."""
        self._loop = asyncio.get_running_loop()
        self.child: asyncio.Future[int | None] = self._loop.create_future()
        """The id of the command's process and group, or None if the keeper died first."""
        self.child_status: asyncio.Future[int | None] = self._loop.create_future()
        """The command's exit status, negative for a signal, or None if the keeper died first."""
        self.status: asyncio.Future[int | None] = self._loop.create_future()
        """The keeper's own exit status, which is 0 unless it was killed."""
        passed = [file.fileno() for file in theirs]
        read, write = os.pipe()
        joined = ["/bin/sh", "-c", 'exec "$@"' + (" >&2" if stdout is None else ""), "sh"]
        script = [sys.executable, "-I", "-S", keep.__file__, str(write), str(SIGNAL_SPREAD)]
        script += [",".join(map(str, passed)), die_with_parent.__file__]
        try:
            self._process = spawn(
                [*joined, *script, *command],
                cwd=cwd,
                env=env,
                stdin=stdin or subprocess.DEVNULL,
                stdout=stdout or subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=[write, *passed],
            )
        except OSError:
            os.close(read)
            raise
        finally:
            os.close(write)
        for file in theirs:
            file.close()
        assert self._process.stderr
        self.output = self._process.stderr
        """The command's standard error, and its standard output unless that goes to `stdout`."""
        # The command may be another user's, and open its pipes by names such as /dev/stdin.
        for file in filter(None, (stdin, stdout, self.output)):
            if stat.S_ISFIFO(os.fstat(file.fileno()).st_mode):
                with suppress(OSError):
                    os.fchmod(file.fileno(), 0o666)
        threading.Thread(target=self._follow, args=(read,), daemon=True).start()

    def kill(self) -> None:
        """Kill the keeper, and so its child."""
        self._process.kill()

    def _follow(self, pipe: int) -> None:
        with os.fdopen(pipe, "rb") as reports:
            for future in (self.child, self.child_status):
                self._settle(future, int(line) if (line := reports.readline()) else None)
        self._settle(self.status, self._process.wait())

    def _settle(self, future: asyncio.Future[int | None], value: int | None) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(future.set_result, value)
