"""The threads that call the author's function off the I/O loop, and the report if it fails."""

import logging
import operator
import threading
import traceback
from collections import deque
from collections.abc import Callable

from arena.rules.drawing import draw
from arena.rules.notation import Action
from fishbot.turn import Choose, Turn

log = logging.getLogger("fishbot")

Decide = Callable[[Turn], tuple[int | None, str]]

_LONGEST_NOTE = 200


def decide(
    choose: Choose, turn: Turn, let_through: tuple[type[BaseException], ...] = ()
) -> tuple[int | None, str]:
    """Call `choose`, and return the action and note to send.

    A failure is logged and gives no action, which forfeits at once. Errors in `let_through` are
    raised instead.
    """
    try:
        chosen: object = choose(turn)
    except let_through:
        raise
    except BaseException as error:
        own_frames = error.__traceback__ and error.__traceback__.tb_next
        trace = "".join(traceback.format_exception(type(error), error, own_frames))
        return _fail(turn, f"choose() raised {type(error).__name__}: {error}", trace)
    try:
        action = Action.parse(chosen) if isinstance(chosen, str) else operator.index(chosen)  # type: ignore[arg-type]
        if not 0 <= action < 2**32:
            raise ValueError(action)
    except (TypeError, ValueError):
        return _fail(turn, f"choose() returned {chosen!r:.60}, not one of turn.legal_actions")
    return action, sendable_note(turn.note) if turn.note else ""


def _fail(turn: Turn, what: str, trace: str = "") -> tuple[None, str]:
    where = f"The bot forfeits game {turn.game_id}, as seat {turn.seat} in this position:"
    log.error("%s\n%s\n%s", trace.rstrip() or what, where, draw(turn.position))
    return None, sendable_note(what)


def sendable_note(note: object) -> str:
    """Return a bot's note as text that an arena keeps whole."""
    return str(note)[:_LONGEST_NOTE].encode(errors="replace").decode()


class BotThreads:
    """Threads that take jobs from one queue, for all the bots in a process.

    Only one sleeping thread is woken at a time, and it wakes the next if it finds more waiting. So
    a bot that thinks or sleeps gets a thread for each game, while a quick one has answered a whole
    frame before a second thread gets to run. An executor would wake one for every turn.
    """

    def __init__(self) -> None:
        self._jobs: deque[Callable[[], None]] = deque()
        self._sleeping: list[threading.Lock] = []
        self._waking = False
        self._lock = threading.Lock()

    def submit(self, jobs: list[Callable[[], None]]) -> None:
        """Queue the jobs. They wait for `wake_one`, unless a thread is awake."""
        self._jobs.extend(jobs)

    def wake_one(self) -> None:
        """Wake or start one thread, unless there are no jobs or one is already waking."""
        with self._lock:
            if self._waking or not self._jobs:
                return
            self._waking = True
            if self._sleeping:
                self._sleeping.pop().release()
                return
        threading.Thread(target=self._work, name="fishbot", daemon=True).start()

    def _work(self) -> None:
        wakeup, jobs = threading.Lock(), self._jobs
        wakeup.acquire()
        self._waking = False
        while True:
            # A lock here would make the threads queue up at it, and then switch for every job.
            while True:
                try:
                    job = jobs.popleft()
                except IndexError:
                    break
                if jobs and not self._waking:
                    self.wake_one()
                job()
                del job  # or the bot's globals would outlive its exit, and its files stay unflushed
            with self._lock:
                if jobs:
                    continue
                self._sleeping.append(wakeup)
            wakeup.acquire()
            self._waking = False


BOT_THREADS = BotThreads()
