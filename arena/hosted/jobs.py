"""The server's records of a connected runner, of its jobs, and of the seats that it plays."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from arena.common.errors import ArenaError
from arena.hosted.installs import Install
from arena.referee.clock import Clock
from arena.referee.session import Session
from arena.v1 import runners_pb2 as pb
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_FINISHED, ENDING_TIMEOUT
from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import Hello
from arena.v1.submissions_pb2 import Submission


@dataclass(eq=False, slots=True)
class Runner:
    """A runner for as long as its Work stream is open."""

    about: pb.Runner
    token: str
    outgoing: asyncio.Queue[pb.WorkResponse | ArenaError] = field(default_factory=asyncio.Queue)
    """The frames to send to the runner. An error ends the stream."""
    jobs: dict[int, "Job"] = field(default_factory=dict)
    warm: deque[str] = field(default_factory=lambda: deque(maxlen=16))
    """The versions that it ran last, and so may still have loaded."""
    failures: int = 0
    """How many jobs in a row it could not do."""
    rest: float = 0
    """The seconds until it gets another job, after a failure."""
    silence: float = 0
    """The seconds since its last frame."""
    unfit: dict[str, float] = field(default_factory=dict)
    """The versions that did not start on it, with the seconds until it tries them again."""
    refused: set[str] = field(default_factory=set)
    """The versions whose last try on it failed, however long ago that was."""
    missing: dict[str, list[str]] = field(default_factory=dict)
    """For each unfit version, the programs and libraries that the runner lacks for it, if any."""
    install: Install = field(default_factory=Install)

    @property
    def free(self) -> int:
        """How many more jobs the runner can take now."""
        return 0 if self.rest > 0 else self.about.cores - len(self.jobs) - self.install.is_running

    def can_play(self, code: Submission) -> bool:
        """Return whether it can bring that version's games to an end, if only by a forfeit."""
        lacks_tools = code.version in self.unfit and self.missing[code.version]
        return bool(self.about.cores) and not (lacks_tools or self.lacks_packages(code))

    def lacks_packages(self, code: Submission) -> list[str]:
        """Return the Python packages that the version uses, and that the runner does not have."""
        return [name for name in code.packages if name not in self.about.packages]


class HostedSeat(Session):
    """A submitted version's seat in one game. A runner opens the stream for it."""

    def __init__(self, submission: Submission, clock: Clock, ids: Iterator[int]) -> None:
        hello = Hello(version=submission.version)
        super().__init__(submission.bot, hello, clock, ids, self._lost_stream)
        self.submission = submission
        self.job: Job | None = None

    def _lost_stream(self, _: str) -> None:
        """A stream that breaks during the game is the runner's fault, not the bot's."""
        if self.job and self.games:
            self.job.lose(f"{self.bot}'s stream from runner {self.job.runner.about.name} broke.")


class Job:
    """A game's hosted seats, or a trial. It holds one core until the runner has reported."""

    def __init__(
        self, id: int, runner: Runner, submissions: dict[int, Submission], game_id: str
    ) -> None:
        """`submissions` are keyed by seat. A trial has an empty `game_id`."""
        self.id, self.runner, self.submissions, self.game_id = id, runner, submissions, game_id
        self.tournament_id, self.keeps_logs = "", True
        self.seats: list[HostedSeat] = []
        self.seated = asyncio.Event()
        """Set once every seat has its stream."""
        self.start_time = datetime.now(UTC)
        self.on_lost: Callable[[], object] = lambda: None
        self.fault = ""
        """Why the runner's play of the game cannot count, as a sentence. Empty if it can."""
        self._confirmation: asyncio.Future[pb.Lateness | None] = asyncio.Future()

    def lose(self, why: str) -> None:
        """Note that the runner can no longer play the job or confirm anything about it."""
        self.fault = self.fault or why
        self.confirm(None)
        self.on_lost()

    def confirm(self, confirmation: pb.Lateness | None) -> None:
        """Take the runner's word on the game's forfeits, or None if it can give none."""
        if not self._confirmation.done():
            self._confirmation.set_result(confirmation)

    async def confirms_timeouts(self, game: Game) -> bool:
        """Return whether the runner confirms that each hosted seat's forfeit is the bot's own.

        A timeout must be one by the runner's clock too, and no sandbox may have been interrupted.
        """
        endings = {seat: game.results[seat].ending for seat in self.submissions}
        if set(endings.values()) == {ENDING_FINISHED}:
            return True
        seats = [seat for seat in endings if endings[seat] in (ENDING_TIMEOUT, ENDING_DISCONNECT)]
        asked = Counter(game.replay.seats)
        turns = {seat: asked[seat] for seat in seats}
        question = pb.Lateness(job_id=self.id, turns=turns)
        self.runner.outgoing.put_nowait(pb.WorkResponse(question=question))
        if (answer := await self._confirmation) is None:
            return False
        if answer.interruption:
            why = f"Runner {self.runner.about.name} was interrupted. {answer.interruption[:200]}"
            self.fault = self.fault or why
            return False
        if dict(answer.turns) == turns:
            return True
        bots = " and ".join(game.bots[seat] for seat in seats)
        self.fault = self.fault or (
            f"{bots} ran out of time, but runner {self.runner.about.name} was held up meanwhile."
        )
        return False
