"""A bot as a shell command, with its build."""

import asyncio
import hashlib
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from arena.common.errors import ArenaError
from arena.programs import copies
from arena.programs.pipes import BoundedLog, Log
from arena.programs.process import Process
from arena.rules.position import PENGUINS

_BUILT_IN_COPY = (
    "\nThe build saw only the files that you named. If it needs others, name their folder. "
    "For another command, write a bot.toml."
)


@dataclass(frozen=True, slots=True)
class Program:
    """A bot that is a shell command, run in `folder`. Its `protocol` is "stdio" or "grpc"."""

    run: str
    protocol: str
    folder: Path
    build: str = ""
    version: str = ""
    is_python_file: bool = False
    """Whether the command is `python -m arena.programs`, which can take its stream over a pipe."""
    players: tuple[int, ...] = tuple(PENGUINS)
    """The table sizes that it plays."""
    options: tuple[tuple[str, str], ...] = ()
    """The variables that give the bot its options, such as ("BOT_DEPTH", "3")."""
    data: str = ""
    """A hash of the data files of a Python bot, if it has any."""

    def label(self, code: str) -> str:
        """Return the version of the bot whose code has the version `code`."""
        if not (self.options or self.data):
            return code
        return "v" + hashlib.sha256(ascii((code, self.options, self.data)).encode()).hexdigest()[:7]

    def run_build(self, log: Log) -> None:
        """Run the build command, if there is one. Raises ArenaError if the build fails."""
        if self.build:
            asyncio.run(self._build(log))

    async def _build(self, log: Log) -> None:
        process = Process(self.build, self.folder, {}, BoundedLog(log))
        try:
            await asyncio.wait([process.ended])
        finally:
            await process.stop()
        if process.ended.result():
            advice = _BUILT_IN_COPY * copies.is_copy(self.folder)
            raise ArenaError(process.failure("The bot's build failed.") + advice)


def python_program(file: Path, capacity: int = 1) -> Program:
    """Return a program that plays a Python bot's file in a process of its own."""
    words = [sys.executable, "-u", "-P", "-m", "arena.programs", str(file.resolve()), str(capacity)]
    return Program(f"exec {shlex.join(words)}", "grpc", Path.cwd(), is_python_file=True)
