"""One process of a bot, kept ready to play at a local referee."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import partial
from typing import Self

from arena.common.errors import ArenaError
from arena.programs import failures
from arena.programs.piped_stream import PipedStream
from arena.programs.pipes import BoundedLog, Log
from arena.programs.playing import BotLogin
from arena.programs.process import LOAD_TIME, Process
from arena.programs.stdio_bot import StdioBot
from arena.referee.clock import Clock
from arena.referee.driver import OpenTurn
from arena.referee.seat import Seat
from arena.v1.referee_pb2 import GameEnd, GameStart
from arena.workshop.local_referee import LocalReferee
from arena.workshop.series import BotSpec
from fishbot.channel import Target

_LOG_A_GAME = 1_000_000  # bytes


class LocalBot(ABC):
    """A bot that plays one local game after another. `async with` stops it."""

    spec: BotSpec

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    @abstractmethod
    def start(self) -> None:
        """Let the bot begin to load."""

    @abstractmethod
    async def stop(self) -> None:
        """End the bot's processes."""

    @abstractmethod
    async def seat(self, players: int) -> Seat:
        """Wait until the bot can play at a table of that size. Raises ArenaError."""

    @abstractmethod
    async def recover(self, late: bool) -> str:
        """Return what is known of the cause of a forfeit, and stop a process that is unfit."""

    def _check_size(self, players: int, sizes: Collection[int]) -> None:
        if players not in sizes:
            raise ArenaError(
                f"{self.spec.name} does not play at tables of {players}. It plays at tables of "
                f"{' and '.join(map(str, sorted(sizes)))}."
            )


class ProcessBot(LocalBot):
    """A bot outside any sandbox, whose process is replaced when it has ended or was late."""

    process: Process

    def __init__(self, spec: BotSpec, referee: LocalReferee, log: Log, debugging: bool) -> None:
        self.spec, self._referee, self._log, self._debugging = spec, referee, log, debugging
        self._is_started = False
        self._seat: Seat | None = None

    def start(self) -> None:
        """Start a process for the bot, unless it has one."""
        if not self._is_started:
            self._start()
            self._is_started = True

    async def stop(self) -> None:
        """Give the bot's process a moment to exit, if it has one, and then kill it."""
        if self._is_started:
            await self._stop()
            self._is_started, self._seat = False, None

    async def seat(self, players: int) -> Seat:
        """Wait until the bot can play at a table of that size. Raises ArenaError."""
        if self._seat and self.process.ended.done():
            await self.stop()
        self.start()
        self._seat = await self._ready_seat(players)
        return self._seat

    async def recover(self, late: bool) -> str:
        """Return what is known of the cause of a forfeit, and stop a process that is unfit."""
        await asyncio.sleep(0.02)  # for the output that goes with its last reply
        if late or self.process.ended.done():
            cause = await self._explain()
            await self.stop()  # it may think on, in the time of the next game
            return cause
        return self._last_output()

    def _last_output(self) -> str:
        return "\n".join(failures.last_output(self.process.output.last_lines))

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    async def _stop(self) -> None: ...

    @abstractmethod
    async def _ready_seat(self, players: int) -> Seat: ...

    @abstractmethod
    async def _explain(self) -> str: ...


def local_bot(spec: BotSpec, referee: LocalReferee, log: Log) -> LocalBot:
    """Return a bot that is not started yet, and that will play in a sandbox if its spec says so."""
    if not spec.sandbox:
        return process_bot(spec, referee, log)
    from arena.workshop.sandboxed_bot import SandboxedBot  # loading it would slow other games

    return SandboxedBot(spec, referee.clock, log)


def process_bot(
    spec: BotSpec, referee: LocalReferee, log: Log, debugging: bool = False
) -> ProcessBot:
    """Return a bot that is not started yet. With `debugging`, its log is never cut."""
    kind = _StdioLocalBot if spec.program.protocol == "stdio" else _StreamingLocalBot
    return kind(spec, referee, log, debugging)


class _StdioSeat(Seat):
    def __init__(self, bot: StdioBot, clock: Clock, version: str) -> None:
        super().__init__()
        self.version, self._bot, self._clock, self._turn_id = version, bot, clock, 0

    def begin(self, start: GameStart) -> None:
        self._bot.begin(start)

    def end(self, end: GameEnd) -> None:
        self._bot.end(end)

    def ask(self, turn: OpenTurn) -> None:
        self._turn_id = id = turn.turn_id
        self._bot.ask(turn.game.write_turn(id), self._answer)

    def _answer(self, action: int | None, note: str) -> None:
        if turn := self.open_turns.pop(self._turn_id, None):
            turn.answer(action, note, *self._clock.read())


class _StdioLocalBot(ProcessBot):
    """A bot that reads and prints lines."""

    def _start(self) -> None:
        self._bot = StdioBot(self.spec.program, self._log, self._debugging)
        self.process = self._bot.process

    async def _stop(self) -> None:
        await self._bot.stop()

    async def _ready_seat(self, players: int) -> Seat:
        if self._seat:
            return self._seat
        try:
            await self._bot.greet(LOAD_TIME)
        except ArenaError as error:
            raise ArenaError(f"{self.spec.name}: {error}") from None
        return _StdioSeat(self._bot, self._referee.clock, self.spec.program.version)

    async def _explain(self) -> str:
        return await self._bot.explain()


class _StreamingLocalBot(ProcessBot):
    """A bot with a Play stream. A Python file is offered one over a pipe, as well as by gRPC."""

    def _start(self) -> None:
        program, (self._id, token) = self.spec.program, self._referee.admit()
        env = BotLogin(Target(self._referee.address), token, program.version).environment()
        env |= dict(program.options)
        output = BoundedLog(self._log, None if self._debugging else _LOG_A_GAME, "game")
        self._is_stuck = False
        self._piped = (
            PipedStream(partial(self._referee.serve, self._id)) if program.is_python_file else None
        )
        if self._piped:
            env |= PipedStream.ENVIRONMENT
        stdin = self._piped.theirs if self._piped else None
        self.process = Process(program.run, program.folder, env, output, stdin)

    async def _stop(self) -> None:
        if self._piped:
            self._piped.close()
        await self.process.stop(after_input=bool(self._piped) and not self._is_stuck)

    async def _ready_seat(self, players: int) -> Seat:
        name, lobby, loop = self.spec.name, self._referee.lobby, asyncio.get_running_loop()
        give_up, self.process.output.logged = loop.time() + LOAD_TIME, 0
        while not (able := lobby.able(self._id, players, None)):
            if self.process.ended.done():
                if self._seat:
                    return await self.seat(players)
                raise ArenaError(f"{name}: {await self._explain()}")
            for session in lobby.sessions(self._id):
                self._check_size(players, session.player_counts or [players])
            if loop.time() > give_up:
                raise ArenaError(f"{name} did not connect. `arena bot check` can say why.")
            await asyncio.wait([self.process.ended], timeout=0.01)
        return able[-1]

    async def _explain(self) -> str:
        if self.process.ended.done():
            return self.process.failure("The bot ended by itself.")
        self._is_stuck = True
        return self._last_output()
