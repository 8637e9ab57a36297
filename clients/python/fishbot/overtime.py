"""The watch that shows an author where a bot's function is when its time runs out."""

import logging
import sys
import threading
import time
import traceback
from itertools import takewhile

from fishbot.thinking import decide
from fishbot.turn import Choose, Turn

log = logging.getLogger("fishbot")

_LOOK_EVERY = 0.05  # seconds, while any call is running
_DEEPEST = 6  # frames, of a search that may be hundreds deep


class OvertimeWatch:
    """Calls bots' functions, and logs the stack of one that overruns, once in each game."""

    def __init__(self) -> None:
        self._calls: dict[int, Turn] = {}
        """The running calls, by the ids of their threads."""
        self._is_needed = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="fishbot-overtime", daemon=True)
        self._lock = threading.Lock()
        self._reported: dict[int, str] = {}

    def decide(self, choose: Choose, turn: Turn) -> tuple[int | None, str]:
        """Return what `thinking.decide` does."""
        self._calls[thread := threading.get_ident()] = turn
        if not self._is_needed.is_set():
            self._wake()
        try:
            return decide(choose, turn)
        finally:
            del self._calls[thread]

    def _wake(self) -> None:
        with self._lock:
            if not self._thread.ident:
                self._thread.start()
        self._is_needed.set()

    def _watch(self) -> None:
        """Look at the running calls now and then, which costs a turn far less than a timer."""
        while self._is_needed.wait():
            time.sleep(_LOOK_EVERY)
            self._is_needed.clear()
            if self._calls:
                self._is_needed.set()
            for thread, turn in self._calls.copy().items():
                if turn.time_left_ms <= 0 and self._reported.get(thread) != turn.game_id:
                    self._report(thread, turn)

    def _report(self, thread: int, turn: Turn) -> None:
        frame = sys._current_frames().get(thread)
        frames = traceback.walk_stack(frame) if frame else ()
        own = list(takewhile(lambda each: each[0].f_code is not decide.__code__, frames))
        if own and self._calls.get(thread) is turn:
            self._reported[thread] = turn.game_id
            stack = traceback.StackSummary.extract(reversed(own[:_DEEPEST]))
            where = "".join(stack.format()).rstrip()
            log.warning("The time ran out in game %s, with choose() here:\n%s", turn.game_id, where)


WATCH = OvertimeWatch()
