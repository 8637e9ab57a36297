"""One hosted bot in its sandbox, which is frozen except while the bot starts or is on turn."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

from arena.common.settings import RunnerSettings
from arena.common.text import duration
from arena.programs.piped_stream import PipedStream
from arena.programs.program import Program
from arena.referee.clock import Clock
from arena.runner.bot_pipes import BotPipes
from arena.runner.bot_socket import BotSocket
from arena.runner.faults import BotFault, failure_report, start_sandbox
from arena.runner.sandbox.factory import SandboxFactory, SandboxSpec
from arena.runner.sandbox.sandbox import Sandbox
from arena.v1.referee_pb2 import GameEnd, Reply, Turn
from arena.v1.runners_pb2 import JobSeat

_TIME_TO_PRINT = 0.15  # seconds in which a bot that has failed can finish printing why


@dataclass(frozen=True, slots=True)
class TimedReply:
    """A bot's reply to a turn, and the milliseconds that it took."""

    reply: Reply | None
    """The reply, or None if the bot's time ran out."""
    ms: float
    """The time by the runner's clock, which stands still while the runner is held up."""


class _PendingReply:
    """A reply that is awaited. The clock calls `ring` with no reply if the deadline passes."""

    def __init__(self, clock: Clock, ms: float) -> None:
        self.answer: asyncio.Future[TimedReply] = asyncio.Future()
        self._clock, self._started = clock, clock.read()[1]
        self.deadline = self._started + ms / 1000
        clock.set(self)

    def ring(self, reply: Reply | None = None) -> None:
        self._clock.clear(self)
        if not self.answer.done():
            self.answer.set_result(
                TimedReply(reply, 1000 * (self._clock.read()[1] - self._started))
            )


class HostedBot:
    """One running process of a submitted version, with its sandbox and its link to the runner."""

    def __init__(
        self, seat: JobSeat, socket_path: Path, clock: Clock, packages: Path | None
    ) -> None:
        """`packages` is the folder of Python packages that the bot gets, if it uses any."""
        self.key, self.packages = (seat.bot, seat.digest, seat.hidden_tournament_id), packages
        self.failed = False
        self.table_sizes: list[int] = []
        """The sizes that it plays, by its bot.toml and its Hello, once it has started."""
        self._version, self._socket_path, self._clock = seat.version, socket_path, clock
        self._pending: _PendingReply | None = None
        self._turn_id = 0
        self._link: BotSocket | BotPipes | None = None
        self._sandbox: Sandbox | None = None

    @property
    def link(self) -> BotSocket | BotPipes:
        """Return the way to the bot, which exists once `start` has opened it."""
        assert self._link
        return self._link

    @property
    def sandbox(self) -> Sandbox:
        """Return the bot's sandbox, which exists once `start` has made it."""
        assert self._sandbox
        return self._sandbox

    @property
    def is_reusable(self) -> bool:
        """Return whether the bot is connected, idle and healthy enough for another game."""
        done = (
            self.failed
            or self.link.draining
            or self.sandbox.ended.done()
            or self.sandbox.broken_limit
            or self.sandbox.interruption
        )
        return self.link.is_connected and not (done or self._pending)

    async def start(
        self,
        program: Program,
        factory: SandboxFactory,
        settings: RunnerSettings,
        core: int,
        within_ms: float,
    ) -> None:
        """Start the bot, wait that long for its Hello, and freeze it.

        Raises BotFault or Interrupted. Call `close` afterwards, whatever happens.
        """
        spec = replace(_sandbox_spec(program, settings), packages=self.packages)
        spec = await self._open_link(spec, program)
        try:
            self._sandbox = await start_sandbox(factory, spec, core)
        finally:
            for file in filter(None, (spec.stdin, spec.stdout)):
                file.close()
        if isinstance(self.link, BotPipes):
            self.link.stdio.listen(self.sandbox.add_output)
        self.sandbox.ended.add_done_callback(self._answer_with_ending)
        self._pending = pending = _PendingReply(self._clock, within_ms)
        self.link.hello.add_done_callback(lambda _: pending.ring())
        await self._answer(pending)
        if self.link.hello.done():
            self.sandbox.freeze()
            offered = self.link.hello.result().player_counts or program.players
            self.table_sizes = [size for size in program.players if size in offered]
            if not self.table_sizes:
                raise BotFault(
                    "It offers to play none of the table sizes that its bot.toml allows."
                )
            return
        how, advice = f"It was not ready within {duration(settings.start_time)}.", ""
        if self.sandbox.ended.done() or self.sandbox.interruption:
            await self.sandbox.check_not_interrupted()
            how = self.sandbox.ending()
        elif isinstance(self.link, BotPipes):
            advice = await self.link.stdio.why_not_ready()
        output = self._take_output()
        raise BotFault(failure_report(f"It did not start. {how}", program.run, output, advice))

    async def ask(self, turn: Turn, within_ms: float) -> TimedReply:
        """Let the bot run until it answers the turn or the time is up, and return its reply.

        A bot that gives no action is marked as failed.
        """
        self._turn_id, self._pending = turn.id, (pending := _PendingReply(self._clock, within_ms))
        if self.sandbox.ended.done():
            self._answer_with_ending(None)
        self.link.ask(turn, pending.ring)
        self.sandbox.thaw()
        answer = await self._answer(pending)
        self.sandbox.freeze()
        if not (answer.reply and answer.reply.HasField("action")):
            self.failed = True
            if answer.reply and self.sandbox.broken_limit:
                answer.reply.note = self.sandbox.broken_limit
        return answer

    async def check_not_interrupted(self) -> None:
        """Raise Interrupted if the bot has failed, and the cause was outside its sandbox."""
        if self.failed:
            await self.sandbox.check_not_interrupted()

    async def finish(self, end: GameEnd, settle: float) -> str:
        """Tell the bot of the game's end, let it run for `settle` seconds, and return its log."""
        self.link.end(end)
        self.sandbox.thaw()
        await asyncio.wait([self.sandbox.ended], timeout=_TIME_TO_PRINT if self.failed else settle)
        self.sandbox.freeze()
        ending = self.sandbox.ending() if self.sandbox.ended.done() else self.sandbox.broken_limit
        return "\n".join(filter(None, [self._take_output(), ending and f"[{ending}]"]))

    async def close(self) -> None:
        """Kill the sandbox and close the link, as far as `start` has made them."""
        if self._sandbox:
            self._sandbox.kill()
        if self._link:
            await self._link.close()

    async def _answer(self, pending: _PendingReply) -> TimedReply:
        try:
            answer = await pending.answer
        finally:
            self._clock.clear(pending)
        self._pending = None
        return answer

    def _take_output(self) -> str:
        if isinstance(self.link, BotPipes):
            self.link.stdio.catch_up()
        return self.sandbox.take_output()

    def _answer_with_ending(self, _: object) -> None:
        if isinstance(self.link, BotPipes):
            self.link.stdio.close()  # its last words may be an answer
        if self._pending:
            self._pending.ring(Reply(turn_id=self._turn_id, note=self.sandbox.ending()))

    def _stop_for_flooding(self) -> None:
        self.sandbox.stop_for("It was stopped for sending too much that answered no turn.")

    async def _open_link(self, spec: SandboxSpec, program: Program) -> SandboxSpec:
        """Open the link that the program speaks, and return the spec with the bot's end of it."""
        if program.protocol == "stdio":
            self._link = pipes = BotPipes()
            return replace(spec, stdin=pipes.stdio.their_input, stdout=pipes.stdio.their_output)
        self._link = socket = BotSocket(self.key[0], self._socket_path, self._stop_for_flooding)
        await socket.open()
        # The link alone says who the bot is, so any token will do.
        environment = {**spec.environment, "ARENA_TOKEN": "hosted", "ARENA_VERSION": self._version}
        if program.is_python_file:
            spec = replace(spec, stdin=socket.open_pipe())
            environment |= PipedStream.ENVIRONMENT
        return replace(spec, socket=self._socket_path, environment=environment)


def _sandbox_spec(program: Program, settings: RunnerSettings) -> SandboxSpec:
    megabytes = settings.bot_memory_mb
    limits = megabytes, settings.bot_scratch_mb, settings.bot_processes
    environment = {"JDK_JAVA_OPTIONS": f"-XX:MaxRAM={megabytes}m -XX:MaxRAMPercentage=70"}
    environment |= dict(program.options)
    return SandboxSpec(program.run, program.folder, *limits, environment=environment)
