"""People's games in an arena, and the part of its bots and cores that they may use.

They are kept apart from `LiveGames`, so that no list or count has them and no stop waits for them.
"""

import asyncio
import logging
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from arena.common.errors import OverLimit
from arena.hosted.jobs import HostedSeat, Job
from arena.hosted.runner_pool import RunnerPool
from arena.referee.clock import Clock
from arena.referee.human_table import HumanTable
from arena.referee.seat import Seat, announce_start
from arena.referee.session import Session
from arena.rules.board import deal
from arena.scheduler.stage_runs import StageRuns
from arena.store.ids import game_id
from arena.v1.game_pb2 import TimeControl
from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import GameEnd

log = logging.getLogger(__name__)

HUMAN = "Human"  # no bot's name has a capital
KEPT = 1000  # games that have ended

_BOT_MOVE_MS = 1000
_HOSTED_MOVE_MS = 120_000  # at most, for a person whose game holds a core
_CORES_FOR_ONE = 4  # people may hold one core in this many, and one in any case
_LONGEST_WAIT = 120  # seconds for a core to come free
_CORE_IS_NEEDED = (
    "The arena needs its only core for a trial or a tournament. The house bots are free to play."
)


@dataclass(eq=False, slots=True)
class Sitting:
    """A person's game, with whose it is and what it holds."""

    table: HumanTable
    key: str
    caller: str
    """What the game is counted under: an address, or the name of whoever has signed in."""
    seats: Sequence[Seat]
    task: asyncio.Task[None] = field(init=False)
    job: Job | None = None
    has_job: asyncio.Event = field(default_factory=asyncio.Event)
    waited: float = 0

    @property
    def hosted(self) -> list[HostedSeat]:
        """The seats that need a runner's core."""
        return [seat for seat in self.seats if isinstance(seat, HostedSeat)]

    def stop(self, reason: str) -> None:
        """End the game without a result, unless it has ended."""
        if not self.table.has_ended:
            self.table.stop(reason)
            self.task.cancel()


class HumanTables:
    """Plays people's games, and remembers the latest."""

    def __init__(
        self, pool: RunnerPool, runs: StageRuns, clock: Clock, ids: Iterator[int], grace_ms: int
    ) -> None:
        self._pool, self._runs, self._clock = pool, runs, clock
        self._ids, self._grace_ms = ids, grace_ms
        self._running: dict[str, Sitting] = {}
        self._ended: dict[str, Sitting] = {}
        # A house bot thinks about one person's game at a time, however many are waiting, so that
        # it stays in time for its tournaments.
        self._queues = defaultdict[str, asyncio.Lock](asyncio.Lock)

    def running(self) -> list[Sitting]:
        """Return the games that have not ended, oldest first."""
        return [each for each in self._running.values() if not each.table.has_ended]

    def find(self, id: str) -> Sitting | None:
        """Return the game with that id, if it is running or remembered."""
        return self._running.get(id) or self._ended.get(id)

    def game(self, id: str, allow_running: bool) -> Game | None:
        """Return the game with that id if it has a result, or if allowed while it may get one."""
        if not (sitting := self.find(id)):
            return None
        is_shown = sitting.table.game.results or (allow_running and not sitting.table.has_ended)
        return sitting.table.show(yours=False).game if is_shown else None

    def check_core(self, others: Sequence[Sitting]) -> None:
        """Raise OverLimit unless people may have one more core than these games need."""
        if sum(bool(each.hosted) for each in others) >= self._share:
            raise OverLimit(
                f"People can play {self._share} at a time against submitted bots, and that many "
                "are playing. Try again in a few minutes. The house bots are free to play."
            )
        if self._must_give_way():
            raise OverLimit(_CORE_IS_NEEDED)

    def start(
        self, bots: Sequence[Session], seat: int, move_ms: int, key: str, caller: str
    ) -> Sitting:
        """Start a game on a new board, with the person in that seat, and return it."""
        if any(isinstance(bot, HostedSeat) for bot in bots):
            move_ms = min(move_ms, _HOSTED_MOVE_MS)
        names, move_times = [bot.bot for bot in bots], [_BOT_MOVE_MS] * len(bots)
        names.insert(seat, HUMAN)
        move_times.insert(seat, move_ms)
        game = Game(id=game_id(secrets.randbits(55)), bots=names, unrated=True, human_seat=seat)
        game.time_control.CopyFrom(TimeControl(move_time_ms=_BOT_MOVE_MS))
        table = HumanTable(game, deal(secrets.randbits(64), 0), move_times, self._clock)
        seats = [*bots[:seat], table.human, *bots[seat:]]
        game.versions.extend(each.version for each in seats)
        sitting = self._running[game.id] = Sitting(table, key, caller, seats)
        announce_start(game, seats)
        for bot in bots:
            bot.human_games.add(game.id)
        sitting.task = asyncio.create_task(self._play(sitting))
        sitting.task.add_done_callback(lambda _: self._end(sitting))
        self.take_cores()
        return sitting

    def take_cores(self) -> None:
        """Give free cores to the games that wait for one. They go before the other games."""
        for sitting in self.running():
            waiting = [] if sitting.job else sitting.hosted
            if waiting and all(self._pool.free_for(seat.submission) for seat in waiting):
                self._assign(sitting)

    def tick(self, seconds: float) -> None:
        """Stop the games that have waited too long for a core, or whose core is needed."""
        on_cores = [each for each in self.running() if each.hosted]
        for sitting in on_cores:
            sitting.waited += seconds * (not sitting.job)
            if sitting.waited > _LONGEST_WAIT:
                sitting.stop("No runner had a core free. The house bots are free to play.")
        if on_cores and self._must_give_way():
            for sitting in on_cores:
                sitting.stop(_CORE_IS_NEEDED)

    def bot_changed(self, bot: str, may_play: Callable[[str], bool]) -> None:
        """Stop the bot's games if it may no longer play, or if it is a house bot that has died."""
        for sitting in self.running():
            for seat in sitting.seats:
                if isinstance(seat, Session) and seat.bot == bot:
                    is_there = seat.outbox or isinstance(seat, HostedSeat)
                    if not (is_there and may_play(bot)):
                        sitting.stop(f"{bot} can no longer play.")

    def stop_all(self, reason: str) -> None:
        """End every game without a result."""
        for sitting in self.running():
            sitting.stop(reason)

    @property
    def _share(self) -> int:
        return max(1, self._pool.cores // _CORES_FOR_ONE)

    def _must_give_way(self) -> bool:
        """Return whether there is a single core, and a trial or a tournament could use it."""
        if self._pool.cores != 1:
            return False
        runs = (run for run in self._runs.unblocked.values() if run.pending.left)
        return bool(self._pool.waiting_trials()) or any(
            run.entrants.submission(bot) and run.pending.has_table(bot)
            for run in runs
            for bot in run.playing
        )

    def _assign(self, sitting: Sitting) -> None:
        job = sitting.job = self._pool.assign_game(sitting.table.game, sitting.seats)
        assert job
        job.keeps_logs = False  # or visitors could push out those that the author needs
        job.on_lost = lambda: sitting.stop("The runner of your opponent failed.")
        sitting.has_job.set()

    async def _play(self, sitting: Sitting) -> None:
        if sitting.hosted:
            await sitting.has_job.wait()
        if sitting.job:
            await sitting.job.seated.wait()
        queues: dict[Seat, asyncio.Lock] = {
            seat: self._queues[seat.bot] for seat in sitting.seats if type(seat) is Session
        }
        await sitting.table.play(sitting.seats, self._grace_ms, self._ids, queues)

    def _end(self, sitting: Sitting) -> None:
        """Tell the bots, free the core, and remember the game. Every game leaves this way."""
        game, task = sitting.table.game, sitting.task
        if not task.cancelled() and task.exception():
            log.error("The referee failed", extra={"game": game.id}, exc_info=task.exception())
        sitting.table.stop("The referee failed.")
        end = GameEnd(game_id=game.id, results=game.results, aborted=not game.results)
        for seat in sitting.seats:
            seat.end(end)
        if sitting.job:
            self._pool.release(sitting.job, end.aborted)
        game.ClearField("notes")  # they would be most of the memory that a game takes
        sitting.seats, sitting.job = (), None
        self._ended[game.id] = self._running.pop(game.id)
        if len(self._ended) > KEPT:
            del self._ended[next(iter(self._ended))]
