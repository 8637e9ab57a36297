"""The supervisor that plays a program in an arena.

A program that speaks gRPC connects by itself. For a stdio program, a bridge in this process holds
the stream and passes the turns on.
"""

import asyncio
import shlex
import sys
import time
from collections.abc import Coroutine, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from arena.common.errors import ArenaError
from arena.programs.process import Log, Process
from arena.programs.program import Program
from arena.programs.stdio import StdioBot
from arena.v1.referee_pb2 import Hello
from fishbot.channel import Target
from fishbot.discovery import active, active_first
from fishbot.running import connect_and_play

_LOOK_EVERY = 2.0

LOAD_TIME = 60.0  # seconds


@dataclass(frozen=True, slots=True, repr=False)
class BotLogin:
    """The arena to play in, and the token and version with which the bot connects."""

    target: Target
    token: str
    version: str

    def environment(self) -> dict[str, str]:
        """Return the ARENA_ variables that give this login to a bot's process."""
        target = self.target
        env = {
            "ARENA_ADDR": target.first,
            "ARENA_TOKEN": self.token,
            "ARENA_VERSION": self.version,
        }
        if target.tls:
            env["ARENA_TLS"] = "1"
        if target.tls_ca:
            env["ARENA_TLS_CA"] = str(target.tls_ca.resolve())
        return env


@dataclass(frozen=True, slots=True)
class OutputSinks:
    """The callbacks for each line that a bot prints, and for each report of why it was replaced."""

    log: Log
    fault: Log


def python_program(file: Path, capacity: int = 1) -> Program:
    """Return a program that plays a Python bot's file in a process of its own."""
    words = [sys.executable, "-u", "-P", "-m", "arena.programs", str(file.resolve()), str(capacity)]
    return Program(f"exec {shlex.join(words)}", "grpc", Path.cwd())


async def play(
    program: Program,
    login: BotLogin,
    copies: int,
    load_time: float,
    output: OutputSinks,
    stop: asyncio.Event,
) -> None:
    """Play copies of the program until `stop` is set and the running games have ended.

    `load_time` is the seconds that a stdio bot has to say `ready`. Raises ArenaError or Refused.
    """
    if program.protocol != "grpc":
        await _run_copies(
            (_bridge(program, login, output, stop, load_time) for _ in range(copies)), stop
        )
        return
    # A program is given one address, so it is started again when another server takes over.
    while not stop.is_set():
        login = replace(login, target=await asyncio.to_thread(active_first, login.target))
        takeover = asyncio.create_task(_await_takeover(login.target, output))
        try:
            await _run_copies(
                (_run(program, login, output, stop, takeover) for _ in range(copies)), stop
            )
        finally:
            takeover.cancel()


async def _await_takeover(target: Target, output: OutputSinks) -> None:
    """Return once a server other than the first is active. The first one's games are void then."""
    if not target.has_standby:
        await asyncio.Future()
    while (found := await asyncio.to_thread(active, target)) in (None, target.first):  # noqa: ASYNC110
        await asyncio.sleep(_LOOK_EVERY)
    output.log(f"{found} has taken over, so the bot is started again.")


async def _run(
    program: Program,
    login: BotLogin,
    output: OutputSinks,
    stop: asyncio.Event,
    takeover: asyncio.Future[None],
) -> None:
    """Run a gRPC program until it is stopped or a standby takes over. Raise if it ends first."""
    process = Process(program.run, program.folder, login.environment(), output.log)
    process.close_input()
    stopping = asyncio.create_task(stop.wait())
    stopping.add_done_callback(lambda _: process.ask_to_stop())
    try:
        ends: list[asyncio.Future[Any]] = [asyncio.wrap_future(process.ended), takeover]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        if not (stop.is_set() or takeover.done()):
            raise ArenaError(process.failure("The bot ended by itself."))
    finally:
        stopping.cancel()
        await _end(process)


async def _bridge(
    program: Program, login: BotLogin, output: OutputSinks, stop: asyncio.Event, load_time: float
) -> None:
    """Play a stdio program, and start a new process whenever one ends or misses a deadline.

    Each process has a stream of its own, which opens once the process is ready.
    """
    while not stop.is_set():
        bot, started = StdioBot(program, output.log), time.monotonic()
        try:
            await asyncio.to_thread(bot.greet, load_time)
            while not (stop.is_set() or bot.missed or bot.process.ended.done()):
                await _stream(bot, login, stop)
            if not stop.is_set():
                output.fault(await asyncio.to_thread(bot.explain))
        finally:
            await _end(bot.process)
        await asyncio.sleep(0 if stop.is_set() else started + 0.5 - time.monotonic())


async def _stream(bot: StdioBot, login: BotLogin, stop: asyncio.Event) -> None:
    """Play one process on one stream.

    The stream drains at the first sign of trouble, so that the next game waits for the next
    process.
    """
    drain = asyncio.Event()
    on_forfeit_risk = partial(asyncio.get_running_loop().call_soon_threadsafe, drain.set)
    signs = asyncio.create_task(stop.wait()), asyncio.wrap_future(bot.process.ended)
    for sign in signs:
        sign.add_done_callback(lambda _: drain.set())
    try:
        decide = partial(bot.decide, on_forfeit_risk=on_forfeit_risk)
        await connect_and_play(
            decide, login.target, login.token, Hello(version=login.version), drain
        )
    finally:
        for sign in signs:
            sign.cancel()


async def _end(process: Process) -> None:
    process.kill()
    await asyncio.wait([asyncio.wrap_future(process.ended)], timeout=5)


async def _run_copies(jobs: Iterable[Coroutine[None, None, None]], stop: asyncio.Event) -> None:
    """Run all the copies. If one fails, let the others finish their games, then raise its error."""

    async def stopping(job: Coroutine[None, None, None]) -> None:
        try:
            await job
        except BaseException:
            stop.set()
            raise

    for outcome in await asyncio.gather(*map(stopping, jobs), return_exceptions=True):
        if outcome:
            raise outcome
