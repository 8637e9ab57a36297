"""One hosted bot in its sandbox. It runs while it starts and while it is on turn, and no longer."""

import asyncio
import shlex
from dataclasses import dataclass
from pathlib import Path

from arena.common.settings import Hosting
from arena.common.text import duration
from arena.programs.program import Program
from arena.referee.clock import Clock
from arena.runner.bot_socket import Door
from arena.runner.faults import BotFault, explain
from arena.runner.sandbox.factory import Maker, Order
from arena.runner.sandbox.sandbox import Box
from arena.v1.referee_pb2 import GameEnd, Reply, Turn
from arena.v1.runners_pb2 import JobSeat

_LAST_WORDS = 0.15  # seconds in which a bot that has failed can finish printing why


@dataclass(frozen=True, slots=True)
class Answer:
    reply: Reply | None
    """None if its time ran out."""
    ms: float
    """By the runner's clock, which stands still while the runner is held up."""


class _Wait:
    """An answer to come, and the alarm that stands in for it."""

    def __init__(self, clock: Clock, ms: float) -> None:
        self.answer: asyncio.Future[Answer] = asyncio.Future()
        self._clock, self._started = clock, clock.read()[1]
        self.deadline = self._started + ms / 1000
        clock.set(self)

    def ring(self, reply: Reply | None = None) -> None:
        self._clock.clear(self)
        if not self.answer.done():
            self.answer.set_result(Answer(reply, 1000 * (self._clock.read()[1] - self._started)))


class Guest:
    box: Box

    def __init__(self, seat: JobSeat, socket: Path, clock: Clock) -> None:
        self.key = seat.bot, seat.digest
        self.door = Door(seat.bot, socket, self._flooded)
        self.failed = False
        self._version, self._socket, self._clock = seat.version, socket, clock
        self._wait: _Wait | None = None
        self._turn_id = 0

    @property
    def is_fit(self) -> bool:
        """Whether it can take another game."""
        done = self.failed or self.door.draining or self.box.ended.done() or self.box.breach
        return self.door.is_connected and not (done or self._wait)

    async def start(self, program: Program, maker: Maker, hosting: Hosting, core: int) -> None:
        """Return when it has said hello. Raises BotFault. Call `close` whatever happens."""
        await self.door.open()
        self.box = await maker.start(self._order(program, hosting), core)
        self.box.ended.add_done_callback(self._ended)
        self._wait = wait = _Wait(self._clock, hosting.start_time)
        self.door.hello.add_done_callback(lambda _: wait.ring())
        await self._answer(wait)
        if not self.door.hello.done():
            slow = f"It was not ready within {duration(hosting.start_time)}."
            how = self.box.ending() if self.box.ended.done() else slow
            raise BotFault(explain(f"It did not start. {how}", program.run, self.box.take_output()))
        self.box.freeze()

    async def ask(self, turn: Turn, within_ms: float) -> Answer:
        self._turn_id, self._wait = turn.id, (wait := _Wait(self._clock, within_ms))
        if self.box.ended.done():
            self._ended(None)
        self.door.ask(turn, wait.ring)
        self.box.thaw()
        answer = await self._answer(wait)
        self.box.freeze()
        if not (answer.reply and answer.reply.HasField("action")):
            self.failed = True
            if answer.reply and self.box.breach:
                answer.reply.note = self.box.breach
        return answer

    async def finish(self, end: GameEnd, settle: float) -> str:
        """Tell it that the game is over, give it a moment to hear that, and take its output."""
        self.door.end(end)
        self.box.thaw()
        await asyncio.wait([self.box.ended], timeout=_LAST_WORDS if self.failed else settle)
        self.box.freeze()
        ending = self.box.ending() if self.box.ended.done() else self.box.breach
        return "\n".join(filter(None, [self.box.take_output(), ending and f"[{ending}]"]))

    async def close(self) -> None:
        if hasattr(self, "box"):
            self.box.kill()
        await self.door.close()

    async def _answer(self, wait: _Wait) -> Answer:
        try:
            answer = await wait.answer
        finally:
            self._clock.clear(wait)
        self._wait = None
        return answer

    def _ended(self, _: object) -> None:
        if self._wait:
            self._wait.ring(Reply(turn_id=self._turn_id, note=self.box.ending()))

    def _flooded(self) -> None:
        self.box.stop_for("It was stopped for sending too much that answered no turn.")

    def _order(self, program: Program, hosting: Hosting) -> Order:
        command, megabytes = program.run, hosting.bot_memory_mb
        if program.protocol == "stdio":  # the bridge goes inside, so that its work is the bot's
            command = f'exec "$ARENA_PYTHON" -P -m arena.runner.bridge {shlex.quote(command)}'
        environment = {
            "ARENA_TOKEN": "hosted",  # the socket alone says who it is
            "ARENA_VERSION": self._version,
            "ARENA_LOAD_SECONDS": str(max(hosting.start_time / 1000 - 2, 1)),
            "JDK_JAVA_OPTIONS": f"-XX:MaxRAM={megabytes}m -XX:MaxRAMPercentage=50",
        }
        limits = megabytes, hosting.bot_scratch_mb, hosting.bot_processes
        return Order(command, program.folder, *limits, self._socket, environment)
