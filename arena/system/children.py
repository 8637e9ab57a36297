"""Child processes that end with this one, and that are started again when they end early."""

import asyncio
import logging
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from arena.common.review_work import WORK_VARIABLE
from arena.rules.core import PURE_VARIABLE

log = logging.getLogger(__name__)

_DIE_WITH_PARENT = Path(__file__).with_name("die_with_parent.py")


def python(module: str, *args: str) -> list[str]:
    """Return the command that runs a module. -P keeps the current folder off its import path."""
    return [sys.executable, "-P", "-m", module, *args]


def clean_environment() -> dict[str, str]:
    """Return this process's variables without the arena's own, which can hold secrets.

    Those that choose the core and the reviews' work stay.
    """
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("ARENA_") or name in (PURE_VARIABLE, WORK_VARIABLE)
    }


def spawn(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """Start a process that dies with this one and does not hear the terminal's Ctrl-C.

    Call it on the main thread: Linux ties the child to the thread that started it.
    """
    if sys.platform != "win32":
        command = [sys.executable, "-I", "-S", str(_DIE_WITH_PARENT), str(os.getpid()), *command]
    options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.Popen(command, start_new_session=True, **options)


class Child:
    """Keeps a command running for as long as its `async with` block."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        env: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
        diagnose: Callable[[], str | None] = lambda: None,
        on_failure: Callable[[str], None] = lambda failure: None,
    ) -> None:
        """Take the command. `diagnose` may return a better reason for its end than its output."""
        self.name = name
        self.failure: str | None = None
        """How it last ended by itself, with the end of its output."""
        self._command, self._pass_fds, self.diagnose = command, pass_fds, diagnose
        self._on_failure = on_failure
        self._env = {**clean_environment(), **(env or {})}
        self._output: deque[str] = deque(maxlen=3)

    async def __aenter__(self) -> Self:
        self._start()
        self._keeper = asyncio.create_task(self._keep())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._keeper.cancel()
        self._process.terminate()
        try:
            await asyncio.wait_for(self._ended.wait(), 3)
        except TimeoutError:
            self._process.kill()
            await self._ended.wait()

    def _start(self) -> None:
        self._output.clear()
        self._process = spawn(
            self._command,
            env=self._env,
            pass_fds=self._pass_fds,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self._ended = asyncio.Event()
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._listen, args=(loop,), daemon=True).start()

    def _listen(self, loop: asyncio.AbstractEventLoop) -> None:
        with self._process as process:
            for raw in process.stdout or ():
                line = raw.decode(errors="replace").strip()
                self._output.append(line)
                log.debug("%s: %s", self.name, line)
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(self._ended.set)

    async def _keep(self) -> None:
        loop, pause = asyncio.get_running_loop(), 0.0
        while True:
            started = loop.time()
            await self._ended.wait()
            output = self.diagnose() or " | ".join(line[:2000] for line in self._output)
            self.failure = f"{self.name} ended with status {self._process.returncode}. {output}"
            log.error("%s", self.failure)
            self._on_failure(self.failure)
            pause = min(2 * pause + 0.1, 5) if loop.time() - started < 2 else 0.1
            await asyncio.sleep(pause)
            try:
                self._start()
            except OSError as error:
                log.error("Cannot start %s: %s", self.name, error)
