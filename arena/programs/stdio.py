"""The arena's end of the stdio protocol: lines about games, and an answer to each turn."""

import asyncio
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress

from arena.programs.game_lines import end_line, start_line
from arena.programs.pipes import LONGEST_LINE, LineReader, pipe
from arena.programs.turn_line import turn_line
from arena.rules.notation import ACTIONS, Action
from arena.v1.referee_pb2 import GameEnd, GameStart, PlayResponse, Turn

Decision = tuple[int | None, str]
OnAnswer = Callable[[int | None, str], object]

RUN_ON_WAIT = 0.8
NOT_FLUSHED = (
    "It printed `{}` only when its input was closed, so its output is not flushed. Flush after "
    "each line: fflush(stdout), std::endl, or print(..., flush=True)."
)

_READY = re.compile(r"(?<![^\W_])ready[^\S\n]*\n")
_PLAY = re.compile(r"play[^\S\n]+(\d+)(?=\s)")
_PLAIN_ANSWERS = {f"{action}\n".encode(): number for number, action in ACTIONS.items()}


def read_answer(answer: str, example: Action) -> Decision:
    """Return the action and the note in the text that follows `play ID`.

    A malformed action comes back as None, with the reason as its note. `example` is a legal action.
    """
    word, note = [*answer.split(maxsplit=1), "", ""][:2]
    with suppress(ValueError):
        action = Action.parse(word)
        if action.is_placement == example.is_placement or not re.match(r"\W*[a-hA-H]\d\b", note):
            return action, note.strip()[:200]
    return None, (
        f"{answer.strip()[:40]!r} is not an action. Answer with one word from the end of the turn "
        f"line, like {example}."
    )


class StdioLink:
    """The pipes to one process of a stdio bot, wherever that runs. Nothing here ever blocks."""

    def __init__(self, run_on_wait: float = RUN_ON_WAIT) -> None:
        """Make the pipes, and send `hello`. Give the bot `their_input` and `their_output`.

        An answer further along a line may be mere talk, so a proper one is waited for until the
        share `run_on_wait` of the move time has passed.
        """
        self.ready: asyncio.Future[None] = asyncio.Future()
        self.id = 0
        """The ID of the latest turn."""
        self._run_on_wait = run_on_wait
        self._reader: LineReader | None = None
        self._on_answer: OnAnswer | None = None
        self._frame, self._asked_at = b"", 0.0
        self._run_on: asyncio.TimerHandle | None = None
        self._answer_text = ""
        self._unsent_starts: dict[str, bytes] = {}
        """By game, since a stream can tell of one game's start before the last one's end."""
        (self.their_input, self._input), (self._output, self.their_output) = pipe(), pipe()
        os.set_blocking(self._input.fileno(), False)
        self._input.write(b"hello\n")

    @property
    def is_awaiting_answer(self) -> bool:
        """Whether the latest turn has had no answer."""
        return self._on_answer is not None

    @property
    def is_input_closed(self) -> bool:
        """Whether the bot's input has been closed."""
        return self._input.closed

    def listen(self, log: Callable[[bytes], None]) -> None:
        """Start reading what the bot prints. `log` gets the lines that are no answer."""
        self._log, self._reader = log, LineReader(self._output, self._hear)

    def catch_up(self) -> None:
        """Take in what the bot has printed so far."""
        if self._reader:
            self._reader.catch_up()

    def begin(self, start: GameStart) -> None:
        """Tell the bot of a game's start along with its first turn, which saves waking it."""
        self._unsent_starts[start.game_id] = start_line(start)

    def ask(self, frame: bytes, on_answer: OnAnswer) -> None:
        """Send the turn in a serialised PlayResponse. `on_answer` gets the action and the note."""
        if self._run_on:
            self._forget_run_on()
        self.id += 1
        self._frame, self._on_answer, self._asked_at = frame, on_answer, time.monotonic()
        line = turn_line(self.id, frame)
        if self._unsent_starts:
            line = self._unsent_starts.popitem()[1] + line
        self._send(line)

    def end(self, end: GameEnd) -> None:
        """Tell the bot how its game has ended, and first of its start if the bot had no turn."""
        self._send(self._unsent_starts.pop(end.game_id, b"") + end_line(end))

    def close_input(self) -> None:
        """Close the bot's input, so that its next read finds the end of the file."""
        self._input.close()

    async def why_not_ready(self) -> str:
        """Return advice for a bot that has not said `ready`. It cannot be used afterwards."""
        self.close_input()
        await asyncio.wait([self.ready], timeout=0.5)
        if self.ready.done():
            return NOT_FLUSHED.format("ready")
        return "It must read the line `hello` and answer with the line `ready`, on standard output."

    def close(self) -> None:
        """Take in what the bot has printed, which may answer its turn, and close the pipes."""
        if self._reader:
            self._reader.catch_up()
            self._reader.close()
        if self._run_on:
            self._take_run_on()
        for file in (self._input, self._output, self.their_input, self.their_output):
            file.close()

    def _send(self, lines: bytes) -> None:
        try:  # noqa: SIM105
            self._input.write(lines)  # a full pipe drops them, and the bot's time runs out
        except (OSError, ValueError):  # the bot has ended, which its process shows
            pass

    def _hear(self, lines: bytes) -> None:
        if on_answer := self._on_answer:
            action = _PLAIN_ANSWERS.get(lines.removeprefix(start := b"play %d " % self.id))
            if action is not None and lines.startswith(start) and not self._run_on:
                self._on_answer = None
                on_answer(action, "")
            else:
                self._find_answer(lines.decode(errors="replace"))
        elif not self.ready.done() and (found := _READY.search(lines.decode(errors="replace"))):
            self._log_all_but(found.string, found.start(), found.end())
            self.ready.set_result(None)
        else:
            self._log(lines)

    def _find_answer(self, text: str) -> None:
        id, end = str(self.id), 0
        for found in _PLAY.finditer(text):
            if found[1] == id and found.start() >= end:
                start, end = (
                    text.rfind("\n", 0, found.start()) + 1,
                    text.find("\n", found.end()) + 1,
                )
                self._answer_text = text[found.end() : end]
                if end - start > LONGEST_LINE // 4 or _is_blank(text[start : found.start()]):
                    self._log_all_but(text, found.start(), end)
                    self._answer()
                    return
        self._log(text.encode())
        if end and not self._run_on:
            message = self._turn()
            wait = self._run_on_wait * (message.time_left_ms - message.bank_ms) / 1000
            left = self._asked_at + wait - time.monotonic()
            self._run_on = asyncio.get_running_loop().call_later(max(0, left), self._take_run_on)

    def _log_all_but(self, text: str, start: int, end: int) -> None:
        """Log the text without this part, which reaches to the end of its line."""
        lines, line_end, before = text[:start].rpartition("\n")
        if rest := lines + line_end + ("" if _is_blank(before) else f"{before}\n") + text[end:]:
            self._log(rest.encode())

    def _take_run_on(self) -> None:
        self._log(b"[its answer ran on from other output: end debug prints with a newline]\n")
        self._answer()

    def _answer(self) -> None:
        self._forget_run_on()
        on_answer, self._on_answer = self._on_answer, None
        assert on_answer
        example = Action(self._turn().legal_actions[0])
        on_answer(*read_answer(self._answer_text, example))

    def _turn(self) -> Turn:
        return PlayResponse.FromString(self._frame).turns[0]

    def _forget_run_on(self) -> None:
        if self._run_on:
            self._run_on.cancel()
            self._run_on = None


def _is_blank(text: str) -> bool:
    return not text.strip("\ufeff \t")
