"""When a runner is told to install the organiser's packages, and what depends on that."""

import math
from dataclasses import dataclass

from arena.programs import requirements
from arena.v1.submissions_pb2 import Submission

_FIRST_PAUSE, _LONGEST_PAUSE = 10.0, 900.0  # seconds, after an install that failed


@dataclass(slots=True)
class Install:
    """One runner's install of the packages, which takes a core as a job does."""

    is_done: bool = False
    is_running: bool = False
    due_in: float = math.inf
    """The seconds until the runner is told to try, or to try again."""
    _pause: float = _FIRST_PAUSE

    def begin(self) -> None:
        """Note that the runner has been told."""
        self.is_running, self.due_in = True, math.inf

    def end(self, failed: bool) -> None:
        """Note the runner's report. After a failure, it tries again at growing intervals."""
        self.is_running, self.is_done = False, not failed
        if failed:
            self.due_in, self._pause = self._pause, min(2 * self._pause, _LONGEST_PAUSE)

    def allows_trial(self, submission: Submission) -> bool:
        """Return whether the runner can judge a submission, which may need what it lacks so far."""
        if self.is_done:
            return True
        always = requirements.ALWAYS_THERE
        return always.issuperset(submission.imports) and always.issuperset(submission.requirements)
