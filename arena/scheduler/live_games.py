"""The games in progress. Every game starts here, from an order that needs no tournament."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field

from arena.common import metrics
from arena.common.records import forfeit_name, no_show, walkover_results
from arena.hosted.jobs import Job
from arena.hosted.runner_pool import RunnerPool
from arena.referee.clock import Clock
from arena.referee.driver import drive
from arena.referee.game import RefereedGame
from arena.referee.plies import Plies
from arena.referee.seat import Seat, announce_start
from arena.store.ids import game_id
from arena.v1.game_pb2 import ENDING_NO_SHOW
from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import GameEnd

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class GameOrder:
    """All that it takes to play one game."""

    game: Game
    """The bots, the time control and where the game belongs. The rest is filled in here."""
    board: bytes
    seats: Sequence[Seat]
    save: Callable[[Game], Awaitable[bool]]
    """Stores the finished game before any player is told, and returns whether it counts."""
    on_end: Callable[[bool], None]
    """Called exactly once, when the seats are free again, with whether the game counts."""
    hidden: bool = False
    """Whether the game's tournament is hidden."""


@dataclass(eq=False, slots=True)
class LiveGame:
    """One game, from its start until its result is stored or it is interrupted."""

    game: Game
    seats: Sequence[Seat]
    """Empty for a walkover, of which no player is told."""
    job: Job | None
    """The runner's job that plays the hosted seats, if there are any."""
    task: asyncio.Task[bool] = field(init=False)
    board: bytes = b""
    """Empty until every player is ready and play has begun."""
    plies: Plies = field(default_factory=Plies)

    def interrupt(self) -> None:
        """Stop the game so that it counts for nobody, unless it already has its result."""
        if not self.game.results:
            self.task.cancel()


class LiveGames:
    """Plays game orders, each as a task of its own."""

    def __init__(
        self, runner_pool: RunnerPool, clock: Clock, ids: Iterator[int], grace_ms: int
    ) -> None:
        self.games: dict[str, LiveGame] = {}
        """By id, oldest first."""
        self.on_start: Callable[[Game], None] = lambda _: None
        self.on_interruption: Callable[[Game], None] = lambda _: None
        self._runner_pool, self._clock, self._ids = runner_pool, clock, ids
        self._grace_ms = grace_ms

    def start(self, order: GameOrder) -> LiveGame:
        """Start the game and return it. If it has hosted seats, a runner must have a free core."""
        game, seats = order.game, order.seats
        game.id = game_id(next(self._ids))
        game.versions.extend(seat.version for seat in seats)
        if sum(came := [seat.came for seat in seats]) < 2:
            game.walkover, seats = True, ()
            game.results.extend(walkover_results(came))
        live = LiveGame(game, seats, self._runner_pool.assign_game(game, seats, order.hidden))
        announce_start(game, seats)
        live.task = asyncio.create_task(self._play(live, order))
        live.task.add_done_callback(lambda _: self._end(live, order))
        if live.job:
            live.job.on_lost = live.interrupt
            game.runner = live.job.runner.about.name
        self.games[game.id] = live
        self.on_start(game)
        return live

    def interrupt_all(self) -> None:
        """Stop every game that has no result yet."""
        for live in self.games.values():
            live.interrupt()

    async def wait(self, seconds: float) -> None:
        """Return when the games that are running now have ended, or after that many seconds."""
        if self.games:
            await asyncio.wait([live.task for live in self.games.values()], timeout=seconds)

    async def close(self) -> None:
        """End every game. One that has its result gets a second more to be stored."""
        self.interrupt_all()
        await self.wait(1)
        unstored = [live.task for live in self.games.values()]
        for task in unstored:
            task.cancel()
        await asyncio.gather(*unstored, return_exceptions=True)

    async def _play(self, live: LiveGame, order: GameOrder) -> bool:
        """Play and store the game, and return whether it counts."""
        game = live.game
        if live.job:
            await live.job.seated.wait()
        if not game.walkover:
            live.board = order.board
            refereed = RefereedGame(game, live.board, self._grace_ms, live.plies)
            await drive(refereed, live.seats, self._clock, self._ids)
            for seat, result in zip(live.seats, game.results, strict=True):
                if not seat.came:  # even if the others forfeited before its turn came
                    result.MergeFrom(no_show())
        if live.job and not await live.job.confirms_timeouts(game):
            log.warning(
                "A runner held a bot up, so a game is played again",
                extra={"game": game.id, "runner": game.runner},
            )
            return False
        game.end_time.FromMicroseconds(time.time_ns() // 1000)
        return await order.save(game)

    def _end(self, live: LiveGame, order: GameOrder) -> None:
        """Tell the players and whoever ordered the game. Every game leaves this way."""
        game, task = live.game, live.task
        del self.games[game.id]
        if not task.cancelled() and task.exception():
            log.error("The referee failed", extra={"game": game.id}, exc_info=task.exception())
        if counts := not task.cancelled() and not task.exception() and task.result():
            end = GameEnd(game_id=game.id, results=game.results)
            _count_and_log(game)
        else:
            end = GameEnd(game_id=game.id, aborted=True)
            metrics.INTERRUPTED.inc()
            self.on_interruption(game)
        for seat in live.seats:
            seat.end(end)
        if live.job:
            self._runner_pool.release(live.job, end.aborted)
        order.on_end(counts)


def _count_and_log(game: Game) -> None:
    metrics.GAMES.inc()
    for bot, result in zip(game.bots, game.results, strict=True):
        if reason := forfeit_name(result):
            metrics.FORFEITED.labels(reason).inc()
            level = logging.DEBUG if result.ending == ENDING_NO_SHOW else logging.INFO
            fields = {"game": game.id, "bot": bot, "reason": reason, "why": result.explanation}
            log.log(
                level, "Forfeit", extra=fields | ({"runner": game.runner} if game.runner else {})
            )
