"""A local bot that plays as a runner's bots do: in a sandbox, and frozen off its turn."""

import asyncio
import os
import random
from collections.abc import Awaitable, Callable
from functools import cache, partial
from itertools import count
from typing import IO

from arena.common.errors import ArenaError, Unavailable
from arena.programs.pipes import Log
from arena.referee.clock import Clock
from arena.referee.driver import OpenTurn
from arena.referee.seat import Seat
from arena.runner.faults import BotFault, output_with_hints
from arena.runner.hosted_bot import HostedBot
from arena.runner.relay import SETTLE
from arena.runner.sandbox import advice
from arena.runner.sandbox.factory import SandboxFactory
from arena.system.cores import allowed_cores
from arena.system.data_folder import try_lock
from arena.v1.referee_pb2 import GameEnd, GameStart
from arena.v1.runners_pb2 import JobSeat
from arena.workshop.local_bot import LocalBot
from arena.workshop.series import BotSpec, SandboxPlan

_ONLY_A_COPY = (
    "With --sandbox, a bot sees only a copy of its own files. Name its folder to copy all of that."
)
_SIGNS_OF_A_MISSING_FILE = (
    "No such file",
    "not found",
    "ModuleNotFoundError",
    "can't open",
    "can't cd",
)

_socket_numbers = count()


class Sandboxes:
    """This process's maker of sandboxes, and the core that they share, as a runner's game does."""

    def __init__(self, plan: SandboxPlan) -> None:
        self.factory = SandboxFactory(plan.settings, [], plan.folder)
        self._plan, self._is_ready, self._trying = plan, False, asyncio.Lock()
        self._claim: IO[bytes] | None = None
        cores = allowed_cores()
        for self.core in random.sample(cores, len(cores)):
            if claim := try_lock(plan.folder / f"core-{self.core}"):  # no other worker has it
                self._claim = claim
                break

    async def prepare(self) -> None:
        """Try a sandbox out, unless one has worked. Raises Unavailable if there can be none."""
        async with self._trying:
            if self._is_ready:
                return
            (empty := self._plan.folder / "empty").mkdir(exist_ok=True)
            empty.chmod(0o755)
            try:
                await self.factory.prepare(empty, self.core)
            except Unavailable as error:
                why = str(error).removesuffix(advice.ELSEWHERE).strip()
                raise Unavailable(
                    f"{why}\n--sandbox needs Linux with user namespaces allowed. Leave it out to "
                    "play without a runner's limits."
                ) from None
            self._is_ready = True


sandboxes = cache(Sandboxes)


class SandboxedSeat(Seat):
    """Passes a local referee's calls on to a hosted bot, each once the one before has ended."""

    def __init__(self, bot: HostedBot, clock: Clock, log: Log) -> None:
        super().__init__()
        self.bot, self._clock, self._log = bot, clock, log
        self.output = ""
        """What the bot printed in its latest game."""
        self.last_step: asyncio.Future[None] = asyncio.ensure_future(asyncio.sleep(0))

    def begin(self, start: GameStart) -> None:
        """Tell the bot of the game's start, which it reads when it is thawed for its first turn."""
        self.bot.link.begin(start)

    def ask(self, turn: OpenTurn) -> None:
        """Thaw the bot for its turn, and freeze it before the game goes on."""
        message, within_ms = turn.game.turn(turn.turn_id), turn.game.limit_ms + turn.game.grace_ms

        async def step() -> None:
            reply = (await self.bot.ask(message, within_ms)).reply
            if reply and self.open_turns.pop(message.id, None):
                action = reply.action if reply.HasField("action") else None
                turn.answer(action, reply.note[:200], *self._clock.read())

        self._then(step)

    def end(self, end: GameEnd) -> None:
        """Tell the bot of the game's end, and log what it has printed in the game."""
        self._then(partial(self._finish, end))

    async def _finish(self, end: GameEnd) -> None:
        self.output = await self.bot.finish(end, SETTLE)
        for line in self.output.split("\n") if self.output else ():
            self._log(line)

    def _then(self, step: Callable[[], Awaitable[None]]) -> None:
        async def run(before: asyncio.Future[None]) -> None:
            await before
            await step()

        self.last_step = asyncio.create_task(run(self.last_step))


class SandboxedBot(LocalBot):
    """A bot whose sandbox is replaced whenever a runner would replace it."""

    def __init__(self, spec: BotSpec, clock: Clock, log: Log) -> None:
        assert spec.sandbox
        self.spec, self._plan, self._clock, self._log = spec, spec.sandbox, clock, log
        self._seat: SandboxedSeat | None = None

    def start(self) -> None:
        """Do nothing. The bots share a core, so each loads only when its seat is wanted."""

    async def stop(self) -> None:
        """Kill the bot's sandbox, if it has one."""
        seat, self._seat = self._seat, None
        if seat:
            await asyncio.wait([seat.last_step], timeout=0.5)  # for its last game's output
            seat.last_step.cancel()
            await seat.bot.close()
            await asyncio.wait([seat.bot.sandbox.ended], timeout=5)

    async def seat(self, players: int) -> Seat:
        """Wait until the bot can play at a table of that size. Raises ArenaError."""
        try:
            seat = await self.ready_seat()
        except BotFault as fault:
            raise ArenaError(f"{self.spec.name}: {fault}") from None
        self._check_size(players, seat.bot.table_sizes)
        return seat

    async def ready_seat(self) -> SandboxedSeat:
        """Wait until the bot can play. Raises BotFault, or Unavailable if there is no sandbox."""
        if self._seat:
            await self._seat.last_step
            if not self._seat.bot.is_reusable:
                await self.stop()
        self._seat = self._seat or await self._start()
        return self._seat

    async def recover(self, late: bool) -> str:
        """Return the bot's output in the game that it has forfeited, with advice."""
        assert self._seat
        await self._seat.last_step
        await self._seat.bot.check_not_interrupted()
        return _with_advice("\n".join(output_with_hints(self._seat.output)))

    async def _start(self) -> SandboxedSeat:
        program, settings, maker = self.spec.program, self._plan.settings, sandboxes(self._plan)
        await maker.prepare()
        socket = self._plan.folder / f"{os.getpid()}-{next(_socket_numbers)}.sock"
        bot = HostedBot(
            JobSeat(bot="local-bot", version=program.version), socket, self._clock, None
        )
        try:
            await bot.start(program, maker.factory, settings, maker.core, settings.start_time)
        except BaseException as error:
            await bot.close()
            raise (
                BotFault(_with_advice(str(error))) if isinstance(error, BotFault) else error
            ) from None
        seat = SandboxedSeat(bot, self._clock, self._log)
        seat.version = bot.link.hello.result().version or program.version
        return seat


def _with_advice(report: str) -> str:
    lacks_a_file = any(sign in report for sign in _SIGNS_OF_A_MISSING_FILE)
    return f"{report}\n{_ONLY_A_COPY}" if lacks_a_file else report
