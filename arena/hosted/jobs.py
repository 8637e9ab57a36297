"""A connected runner and the jobs that it has, as the server sees them."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from arena.common.errors import ArenaError
from arena.referee.session import Session
from arena.v1 import runners_pb2 as pb
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_TIMEOUT
from arena.v1.games_pb2 import Game
from arena.v1.submissions_pb2 import Submission


@dataclass(eq=False, slots=True)
class Runner:
    about: pb.Runner
    token: str
    orders: asyncio.Queue[pb.WorkResponse | ArenaError] = field(default_factory=asyncio.Queue)
    """An error ends the stream."""
    jobs: dict[int, "Job"] = field(default_factory=dict)
    warm: deque[str] = field(default_factory=lambda: deque(maxlen=16))
    """The versions that it ran last."""
    failures: int = 0
    """Jobs in a row that it could not do."""
    rest: float = 0
    """Seconds until it gets another job, after a failure."""
    silence: float = 0
    unfit: dict[str, float] = field(default_factory=dict)
    """The versions that did not start on it, with the seconds until it tries them again."""
    refused: set[str] = field(default_factory=set)
    """Those whose last try here failed, however long ago. Trying every runner can take minutes."""

    @property
    def free(self) -> int:
        return 0 if self.rest > 0 else self.about.cores - len(self.jobs)


class Job:
    """It holds one of the runner's cores until the runner has reported."""

    def __init__(self, id: int, runner: Runner, seats: dict[int, Submission], game_id: str) -> None:
        """A trial has no game."""
        self.id, self.runner, self.seats, self.game_id = id, runner, seats, game_id
        self.sessions: dict[int, Session] = {}
        self.seated = asyncio.Event()
        """Every seat has its stream."""
        self.on_lost: Callable[[], object] = lambda: None
        self._answer: asyncio.Future[dict[int, int] | None] = asyncio.Future()

    def lose(self) -> None:
        """The runner can no longer play it or speak for it."""
        self.answer(None)
        self.on_lost()

    def answer(self, late: dict[int, int] | None) -> None:
        if not self._answer.done():
            self._answer.set_result(late)

    async def stands(self, game: Game) -> bool:
        """Whether every hosted seat that ran out of time did so by its runner's clock too."""
        late = (ENDING_TIMEOUT, ENDING_DISCONNECT)
        if not (seats := [seat for seat in self.seats if game.results[seat].ending in late]):
            return True
        asked = Counter(game.replay.seats)
        turns = {seat: asked[seat] for seat in seats}
        question = pb.Lateness(job_id=self.id, turns=turns)
        self.runner.orders.put_nowait(pb.WorkResponse(question=question))
        return await self._answer == turns
