"""Which of the pending submissions are on trial, and which wait after a runner's failure."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from arena.hosted.versions import HostedVersions
from arena.v1.submissions_pb2 import Submission

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 60.0  # seconds; longer than the failed runner's own rest


@dataclass(slots=True)
class _Setback:
    """Why a runner could not do a trial, and the pause in which other work goes first."""

    error: str
    pause: float
    left: float


class TrialQueue:
    """The state of each pending submission's trial."""

    def __init__(self, versions: HostedVersions) -> None:
        self._versions = versions
        self._running: set[tuple[str, int]] = set()
        self._setbacks: dict[tuple[str, int], _Setback] = {}

    def waiting(self) -> Iterator[Submission]:
        """Yield the pending submissions that no core has, oldest first."""
        return (each for each in self._versions.pending if _key(each) not in self._running)

    def take(self, can_try: Callable[[Submission], bool]) -> Submission | None:
        """Return the oldest waiting submission that can be tried now, and count it as running."""
        for submission in self.waiting():
            setback = self._setbacks.get(_key(submission))
            if not (setback and setback.left > 0) and can_try(submission):
                self._running.add(_key(submission))
                return submission
        return None

    def end(self, submission: Submission, error: str = "") -> None:
        """Note that a trial has left its core.

        After a runner's `error` it is paused, or it would come before every game for ever.
        """
        self._running.discard(key := _key(submission))
        before = self._setbacks.pop(key, None)
        if error:
            pause = min(2 * before.pause, _LONGEST_PAUSE) if before else _FIRST_PAUSE
            self._setbacks[key] = _Setback(error, pause, pause)

    def tick(self, seconds: float) -> None:
        """Let that much of each pause pass."""
        for setback in self._setbacks.values():
            setback.left -= seconds

    def status(self, submission: Submission) -> str:
        """Return a sentence about a trial that is running or has had a setback, or else ""."""
        if _key(submission) in self._running:
            return "Its trial is running."
        if setback := self._setbacks.get(_key(submission)):
            return f"Its trial will be tried again, as the runner failed with: {setback.error}"
        return ""


def _key(submission: Submission) -> tuple[str, int]:
    return submission.bot, submission.number
