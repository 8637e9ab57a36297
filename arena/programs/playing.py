"""The supervisor that plays a program in an arena.

A program that speaks gRPC connects by itself. For a stdio program, a bridge in this process holds
the stream and passes the turns on.
"""

import asyncio
import concurrent.futures
import time
from collections.abc import Coroutine, Iterable
from dataclasses import dataclass, replace

from arena.common.errors import ArenaError
from arena.programs.pipes import BoundedLog, Log
from arena.programs.process import Process
from arena.programs.program import Program
from arena.programs.stdio import Decision
from arena.programs.stdio_bot import StdioBot
from arena.v1 import referee_pb2
from fishbot import Turn
from fishbot.channel import Target
from fishbot.discovery import active, active_first
from fishbot.running import connect_and_play

_LOOK_EVERY = 2.0
_LATE = 2.0  # seconds past the limit for which an answer may still be within the arena's grace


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
    env = login.environment() | {"ARENA_PLAYERS": ",".join(map(str, program.players))}
    env |= dict(program.options)
    process = Process(program.run, program.folder, env, BoundedLog(output.log))
    stopping = asyncio.create_task(stop.wait())
    stopping.add_done_callback(lambda _: process.ask_to_stop())
    try:
        await asyncio.wait((process.ended, takeover), return_when=asyncio.FIRST_COMPLETED)
        if not (stop.is_set() or takeover.done()):
            raise ArenaError(process.failure("The bot ended by itself."))
    finally:
        stopping.cancel()
        await process.stop()


async def _bridge(
    program: Program, login: BotLogin, output: OutputSinks, stop: asyncio.Event, load_time: float
) -> None:
    """Play a stdio program, and start a new process whenever one ends or misses a deadline.

    Each process has a stream of its own, which opens once the process is ready.
    """
    while not stop.is_set():
        bot, started = StdioBot(program, output.log), time.monotonic()
        try:
            await bot.greet(load_time)
            await _Bridge(bot).play(login, program.players, stop)
            if not stop.is_set():
                output.fault(await bot.explain())
        finally:
            await bot.stop()
        await asyncio.sleep(0 if stop.is_set() else started + 0.5 - time.monotonic())


class _Bridge:
    """Passes an arena's turns on to one process of a stdio bot.

    Its stream drains at the first sign of trouble, so that the next game waits for the next
    process.
    """

    def __init__(self, bot: StdioBot) -> None:
        self._bot, self._loop = bot, asyncio.get_running_loop()
        self._drain, self._missed = asyncio.Event(), False

    async def play(self, login: BotLogin, players: Iterable[int], stop: asyncio.Event) -> None:
        """Play until `stop` is set, or until the bot has ended or let a deadline pass."""
        ended, stopping = self._bot.process.ended, asyncio.create_task(stop.wait())
        for sign in (ended, stopping):
            sign.add_done_callback(lambda _: self._drain.set())
        try:
            while not (stop.is_set() or self._missed or ended.done()):
                self._drain.clear()
                hello = referee_pb2.Hello(version=login.version, player_counts=players)
                await connect_and_play(
                    self._decide, login.target, login.token, hello, self._drain, self._bot
                )
        finally:
            stopping.cancel()

    def _decide(self, turn: Turn) -> Decision:
        """Return the bot's decision. The SDK calls this on a thread of its own."""
        limit = turn.time_left_ms / 1000
        deadline, early = time.monotonic() + limit, min(0.05, limit / 10)
        answer: concurrent.futures.Future[Decision] = concurrent.futures.Future()
        self._loop.call_soon_threadsafe(
            self._bot.ask, _serialised(turn), lambda *decision: answer.set_result(decision)
        )
        if not concurrent.futures.wait([answer], limit - early).done:
            missed, self._missed = self._missed, True
            self._loop.call_soon_threadsafe(self._drain.set)
            concurrent.futures.wait([answer], deadline + _LATE - time.monotonic())
            self._missed = missed or time.monotonic() > deadline
        return answer.result() if answer.done() else (None, "The program did not answer.")


def _serialised(turn: Turn) -> bytes:
    """Return a frame with what a turn's lines show, and the time that is left at this moment."""
    message = referee_pb2.Turn(
        seat=turn.seat,
        legal_actions=turn.legal_actions,
        time_left_ms=int(turn.time_left_ms),
        bank_ms=turn.bank_ms,
        recent_actions=turn.recent_actions,
    )
    message.position.floes.extend(turn.position.floes)
    for player in turn.position.players:
        message.position.players.add(**player._asdict())
    return referee_pb2.PlayResponse(turns=[message]).SerializeToString()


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
