"""One process of a stdio bot on this machine, and the reasons that it is given when it fails."""

import asyncio
import re

from arena.common.errors import ArenaError
from arena.programs.pipes import BoundedLog, Log
from arena.programs.process import Process
from arena.programs.program import Program
from arena.programs.stdio import NOT_FLUSHED, RUN_ON_WAIT, OnAnswer, StdioLink
from arena.v1.referee_pb2 import GameEnd, GameStart

_LOG_A_TURN = 16_384


class StdioBot:
    """Starts a stdio program, and puts turns to it. Await `stop` afterwards, whatever happens."""

    def __init__(self, program: Program, log: Log, debugging: bool = False) -> None:
        """With `debugging`, the log is never cut, and no answer is held back."""
        self._output = BoundedLog(log, None if debugging else _LOG_A_TURN, "turn")
        self._link = link = StdioLink(0 if debugging else RUN_ON_WAIT)
        self._on_answer: OnAnswer | None = None
        env = dict(program.options)
        self.process = Process(
            program.run, program.folder, env, self._output, link.their_input, link.their_output
        )
        link.listen(self._output.add)
        self.process.ended.add_done_callback(self._answer_with_ending)

    async def greet(self, seconds: float) -> None:
        """Wait that long for `ready`. Raises ArenaError with a hint if none comes."""
        signs = self._link.ready, self.process.ended
        await asyncio.wait(signs, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        if self._link.ready.done():
            return
        if self.process.ended.done():
            failure = self.process.failure("The bot ended before it said `ready`.")
            speaks_grpc = "ARENA_TOKEN" in failure
            raise ArenaError(failure + '\nPut protocol = "grpc" in its bot.toml.' * speaks_grpc)
        failure = self.process.failure(f"The bot did not say `ready` within {seconds:g} s.")
        raise ArenaError(f"{failure}\n{await self._link.why_not_ready()}")

    def begin(self, start: GameStart) -> None:
        """Tell the bot that a game has started."""
        self._link.begin(start)

    def end(self, end: GameEnd) -> None:
        """Tell the bot how its game has ended."""
        self._link.end(end)

    def ask(self, frame: bytes, on_answer: OnAnswer) -> None:
        """Send the turn in a serialised PlayResponse. A bot that ends answers with no action."""
        self._output.logged, self._on_answer = 0, on_answer
        self._link.ask(frame, self._answer)
        if self.process.ended.done():
            asyncio.get_running_loop().call_soon(self._answer_with_ending, None)

    async def explain(self) -> str:
        """Return why a bot that has ended or was late must be replaced. It cannot play on."""
        answered = await self._answers_within(0.25)
        if self.process.ended.done():
            return self.process.failure("The bot ended while it was wanted.")
        if answered:
            return "The bot answered too late. TIME_LEFT_MS on the turn line says how long it has."
        said, id = self._output.last_lines.copy(), self._link.id
        self._link.close_input()
        await self._answers_within(0.5)
        if not self._link.is_awaiting_answer:
            return NOT_FLUSHED.format(f"play {id} …")
        for line in reversed(said):
            if re.match(r"(?i)\s*(play\b|(\d+ )?[a-h]\d(-[a-h]\d)?\s*$)", line):
                return (
                    f"The bot printed {line[:60]!r}. An answer is `play {id} ACTION` on "
                    "standard output, with the ID that follows `turn`."
                )
        return "The bot did not answer in time. It may be stuck, or may not flush its output."

    async def stop(self) -> None:
        """End the bot's input, and then its process if it does not end by itself."""
        is_stuck = self._link.is_input_closed
        self._on_answer, self._output.logged = None, 0
        self._link.close_input()
        await self.process.stop(after_input=not is_stuck)

    async def _answers_within(self, seconds: float) -> bool:
        """Wait until the open turn, if any, is answered or the bot ends. Return whether it was."""
        if self._on_answer:
            answered: asyncio.Future[None] = asyncio.Future()
            self._on_answer = lambda action, note: answered.set_result(None)
            await asyncio.wait([answered], timeout=seconds)
        return not self._on_answer

    def _answer(self, action: int | None, note: str) -> None:
        on_answer, self._on_answer = self._on_answer, None
        if on_answer:
            on_answer(action, note)

    def _answer_with_ending(self, _: object) -> None:
        self._link.close()
        self._answer(None, f"The program {self.process.ending()}.")
