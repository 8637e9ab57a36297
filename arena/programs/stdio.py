"""The stdio protocol: one process, a line for each turn, and a line back."""

import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from arena.common.errors import ArenaError
from arena.programs.process import LONGEST_LINE, Log, Process
from arena.programs.program import Program
from arena.rules.board import cell_name, rows
from arena.rules.notation import Action
from fishbot import Turn

Decision = tuple[int | None, str]

_LOG_A_TURN = 16_384
_LATE = 2.0  # seconds past the limit for which an answer may still be within the arena's grace
_NOT_FLUSHED = (
    "It printed `{}` only when its input was closed, so its output is not flushed. Flush after "
    "each line: fflush(stdout), std::endl, or print(..., flush=True)."
)


def turn_line(id: int, turn: Turn) -> str:
    """Return the `turn` line that gives a stdio bot the clock, position and legal actions."""
    position = turn.position
    floes = "/".join("".join(map(str, row)) for row in rows(position.floes))
    players = "/".join(
        f"{','.join(map(cell_name, p.penguins)) or '-'}:{p.fish}:{p.floes}:{p.unplaced}"
        + ":out" * p.forfeited
        for p in position.players
    )
    words = id, turn.seat, int(turn.time_left_ms), turn.bank_ms, floes, players, *turn.legal_actions
    return " ".join(["turn", *map(str, words)])


def read_answer(answer: str, legal: list[Action]) -> Decision:
    """Return the action and the note in the text that follows `play ID`.

    A malformed action comes back as None, with the reason as its note.
    """
    word, note = [*answer.split(maxsplit=1), "", ""][:2]
    with suppress(ValueError):
        action = Action.parse(word)
        if action.is_placement == legal[0].is_placement or not re.match(r"\W*[a-hA-H]\d\b", note):
            return action, note.strip()[:200]
    return None, (
        f"{answer.strip()[:40]!r} is not an action. Answer with one word from the end of the turn "
        f"line, like {legal[0]}."
    )


class StdioBot:
    """One process of a stdio bot. Its methods block, and one thread at a time may call them."""

    def __init__(self, program: Program, log: Log, log_quota: int | None = _LOG_A_TURN) -> None:
        self.missed = False
        """Whether the bot has let a deadline pass, so that it must be replaced."""
        self._log, self._id = log, 0
        self._changed = threading.Condition()
        self._awaited = re.compile(r"ready\s*$()")
        self._answer: str | None = None
        self._run_on: str | None = None  # an answer that came at the end of other output
        self.process = Process(program.run, program.folder, {}, log, self._listen, log_quota)
        self.process.ended.add_done_callback(lambda _: self._wake_waiter())

    def greet(self, seconds: float) -> None:
        """Send `hello`, and wait that long for `ready`. Raises ArenaError with a hint if none
        comes.
        """
        self.process.send("hello")
        if self._wait(seconds, take_run_on=True) is not None:
            return
        if self.process.ended.done():
            failure = self.process.failure("The bot ended before it said `ready`.")
            speaks_grpc = "ARENA_TOKEN" in failure
            raise ArenaError(failure + '\nPut protocol = "grpc" in its bot.toml.' * speaks_grpc)
        hint = "It must read the line `hello` and answer with the line `ready`, on standard output."
        failure = self.process.failure(f"The bot did not say `ready` within {seconds:g} s.")
        raise ArenaError(
            f"{failure}\n{_NOT_FLUSHED.format('ready') if self._is_unflushed() else hint}"
        )

    def decide(self, turn: Turn, on_forfeit_risk: Callable[[], object]) -> Decision:
        """Send a turn, and return the bot's decision, or no action and why if it gives none.

        `on_forfeit_risk` is called in good time before the bot can forfeit by delay or by ending.
        """
        limit = turn.time_left_ms / 1000
        deadline, early = time.monotonic() + limit, min(0.05, limit / 10)
        self._send_turn(turn)
        answer = self._wait(0.8 * (limit - turn.bank_ms / 1000))
        if answer is None:
            answer = self._wait(deadline - early - time.monotonic(), take_run_on=True)
        if answer is None:
            on_forfeit_risk()
            missed, self.missed = self.missed, True
            answer = self._wait(deadline + _LATE - time.monotonic(), take_run_on=True)
            self.missed = missed or answer is None or time.monotonic() > deadline
        if answer is not None:
            return read_answer(answer, turn.legal_actions)
        ended = self.process.ended.done()
        return None, f"The program {self.process.ending() if ended else 'did not answer'}."

    def decide_without_deadline(self, turn: Turn) -> Decision | None:
        """Send a turn and wait however long the bot takes. Return None if it ends instead."""
        self._send_turn(turn)
        answer = self._wait(None, take_run_on=True)
        return None if answer is None else read_answer(answer, turn.legal_actions)

    def explain(self) -> str:
        """Return why the bot has to be replaced. The bot cannot be used afterwards."""
        if self.process.ended.done():
            return self.process.failure("The bot ended while it was wanted.")
        if self._answer is not None:
            return "The bot answered too late. TIME_LEFT_MS on the turn line says how long it has."
        said = self.process.last_lines.copy()
        if self._is_unflushed():
            return _NOT_FLUSHED.format(f"play {self._id} …")
        for line in reversed(said):
            if re.match(r"(?i)\s*(play\b|(\d+ )?[a-h]\d(-[a-h]\d)?\s*$)", line):
                return (
                    f"The bot printed {line[:60]!r}. An answer is `play {self._id} ACTION` on "
                    "standard output, with the ID that follows `turn`."
                )
        return "The bot did not answer in time. It may be stuck, or may not flush its output."

    def _send_turn(self, turn: Turn) -> None:
        with self._changed:
            self._id += 1
            self._awaited = re.compile(rf"play\s+{self._id}(?:\s+|$)(.*)")
            self._answer = self._run_on = None
        self.process.send(turn_line(self._id, turn))

    def _is_unflushed(self) -> bool:
        """Close the bot's input, and return whether that flushed the awaited line."""
        self.process.close_input()
        return self._wait(0.5, take_run_on=True) is not None

    def _wait(self, seconds: float | None, take_run_on: bool = False) -> str | None:
        """Return the awaited answer, or None if the bot ends or the time runs out first.

        With `take_run_on`, also accept an answer that came at the end of a line of other output.
        """

        def heard() -> str | None:
            return self._run_on if self._answer is None and take_run_on else self._answer

        with self._changed:
            self._changed.wait_for(
                lambda: heard() is not None or self.process.ended.done(), seconds
            )
            if self._answer is None and heard() is not None:
                self._log("[its answer ran on from other output: end debug prints with a newline]")
                self._answer = heard()
            return self._answer

    def _listen(self, line: str) -> bool:
        """Look for the awaited answer in a line of output, and return whether the line was it."""
        with self._changed:
            found = self._awaited.search(line) if self._answer is None else None
            if found:
                # Further along a line it may be mere talk, so a proper answer is waited for.
                alone = not line[: found.start()].strip("\ufeff \t")
                if alone or len(line) > LONGEST_LINE // 4:
                    self._answer = found[1]
                elif self._id or not line[found.start() - 1].isalnum():
                    self._run_on = found[1]
                self._changed.notify_all()
            return bool(found) and self._answer is not None

    def _wake_waiter(self) -> None:
        with self._changed:
            self._changed.notify_all()
