"""One process of a bot, kept ready to play at a local referee."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from arena.common.errors import ArenaError
from arena.programs import failures, playing
from arena.programs.playing import LOAD_TIME, BotLogin, OutputSinks
from arena.programs.program import Program
from arena.referee.session import Session
from arena.workshop.local_referee import LocalReferee
from fishbot import Refused
from fishbot.channel import Target


@dataclass(frozen=True, slots=True)
class BotSpec:
    """A bot to play locally: its name in results, its program, and a callback for its output."""

    name: str
    program: Program
    log: Callable[[str], None]


class LocalBot:
    """Runs a bot for the length of an `async with` block, and replaces its process as needed."""

    def __init__(self, spec: BotSpec, referee: LocalReferee, players: int) -> None:
        self._spec, self._referee, self._players = spec, referee, players
        self._output: deque[str] = deque(maxlen=25)
        self._fault = ""

    async def __aenter__(self) -> Self:
        self._id, token = self._referee.admit()
        program, self._has_played = self._spec.program, False
        login = BotLogin(Target(self._referee.address), token, program.version)
        output = OutputSinks(self._log, self._note_fault)
        self.running = asyncio.create_task(
            playing.play(program, login, 1, LOAD_TIME, output, asyncio.Event())
        )
        """The task that plays the bot, which ends only if the bot fails."""
        return self

    async def __aexit__(self, *_: object) -> None:
        self.running.cancel()
        await asyncio.gather(self.running, return_exceptions=True)

    async def session(self) -> Session:
        """Wait until the bot can take a game, and return its session. Raises ArenaError."""
        name, lobby, loop = self._spec.name, self._referee.lobby, asyncio.get_running_loop()
        if self.running.done() and self._has_played:
            await self.replace()
        give_up = loop.time() + LOAD_TIME + 5  # the bridge knows more, so it gives up first
        while not (able := lobby.able(self._id, self._players, None)):
            if self.running.done():
                raise self.failure()
            if any(session.player_counts for session in lobby.sessions(self._id)):
                raise ArenaError(f"{name} does not play at tables of {self._players}.")
            if loop.time() > give_up:
                raise ArenaError(f"{name} did not connect. `arena bot check` can say why.")
            await asyncio.sleep(0.01)
        self._has_played = True
        return able[-1]

    async def replace(self) -> None:
        """Kill the bot's process, and start a new one."""
        await self.__aexit__()
        await self.__aenter__()

    def failure(self) -> BaseException:
        """Return the error to raise once `running` has ended, with the bot's name if it is at
        fault.
        """
        error = self.running.exception()
        if error is None or isinstance(error, ArenaError | Refused):
            return ArenaError(f"{self._spec.name}: {error}")
        return error

    async def recover(self, late: bool) -> str:
        """Make the bot ready to play after a forfeit, and return what is known of the cause."""
        if self._spec.program.protocol == "stdio":
            await self.session()  # the bridge replaces it, and says why
        await asyncio.sleep(0.02)  # for the output that goes with its last reply
        cause = self._fault or "\n".join(failures.last_output(self._output.copy()))
        if self.running.done():
            cause = str(self.running.exception())
        elif late and self._spec.program.protocol == "grpc":
            await self.replace()  # it may think on, in the time of the next game
        self._fault = ""
        return cause

    def _log(self, line: str) -> None:
        self._output.append(line)
        self._spec.log(line)

    def _note_fault(self, fault: str) -> None:
        self._fault = fault
