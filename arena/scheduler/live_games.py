"""The games in progress, each from seating its bots to telling them the stored result."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from arena.common import metrics
from arena.common.records import forfeit_name, no_show, walkover_results
from arena.competition.dispatch import Pairing
from arena.hosted.jobs import Job
from arena.hosted.runner_pool import RunnerPool
from arena.referee.clock import Clock
from arena.referee.driver import GameDriver
from arena.referee.game import Ply, play
from arena.referee.session import Session
from arena.rules.board import deal
from arena.scheduler.game_writer import GameWriter
from arena.scheduler.stage_run import StageRun
from arena.v1.game_pb2 import ENDING_NO_SHOW
from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import GameEnd, GameStart
from arena.v1.submissions_pb2 import Submission

log = logging.getLogger(__name__)


@dataclass(slots=True)
class LiveGame:
    game: Game
    running: StageRun
    pairing: Pairing
    sessions: list[Session | None]
    job: Job | None
    board: bytes = b""
    plies: list[Ply] = field(default_factory=list)
    checks: int = 0
    """How many of the term's heartbeats it has lived through."""


class LiveGames:
    def __init__(
        self,
        commits: GameWriter,
        runner_pool: RunnerPool,
        clock: Clock,
        ids: Iterator[int],
        grace_ms: int,
        on_end: Callable[[Pairing], None],
    ) -> None:
        self.games: dict[asyncio.Task[bool], LiveGame] = {}
        self._commits, self._ids, self._grace_ms = commits, ids, grace_ms
        self._runner_pool, self._clock, self._on_end = runner_pool, clock, on_end

    def start(self, running: StageRun, pairing: Pairing) -> None:
        places = [running.seat(bot) for bot in pairing.bots]
        game = Game(
            id=_base32(next(self._ids)),
            tournament_id=running.tournament.id,
            number=running.pending.stage.first_game + pairing.number,
            unrated=running.tournament.unrated,
            board_number=pairing.board,
            bots=pairing.bots,
            versions=[place.version if place else "" for place in places],
            time_control=running.tournament.time_control,
        )
        sessions, job = self._seat(game, places)
        for seat, session in enumerate(sessions):
            if session:
                control = game.time_control
                session.begin(
                    GameStart(game_id=game.id, seat=seat, bots=game.bots, time_control=control)
                )
        running.attempts[pairing.number] = running.attempts.get(pairing.number, 0) + 1
        live = LiveGame(game, running, pairing, sessions, job)
        task = asyncio.create_task(self._play(live))
        if job:
            job.on_lost = lambda: game.results or task.cancel()
        self.games[task] = live
        task.add_done_callback(self._clear_table)

    def interrupt(self, which: Callable[[LiveGame], bool] = lambda _: True) -> None:
        """Stop games that are still being played. They count for nobody."""
        for task, live in self.games.items():
            if which(live) and not live.game.results:
                task.cancel()

    def _seat(
        self, game: Game, places: list[Session | Submission | None]
    ) -> tuple[list[Session | None], Job | None]:
        came = [place is not None for place in places]
        if sum(came) < 2:
            game.walkover = True
            game.results.extend(walkover_results(came))
            return [], None
        sessions = [place if isinstance(place, Session) else None for place in places]
        hosted = {n: place for n, place in enumerate(places) if isinstance(place, Submission)}
        if not hosted:
            return sessions, None
        job = self._runner_pool.assign(hosted, game.id)
        return [job.sessions.get(n, session) for n, session in enumerate(sessions)], job

    async def _play(self, live: LiveGame) -> bool:
        game = live.game
        if live.job:
            await live.job.seated.wait()
        if not game.walkover:
            live.board = deal(live.running.pending.seed, game.board_number)
            dialogue = play(game, live.board, self._grace_ms, live.plies)
            await GameDriver(dialogue, live.sessions, self._clock, self._ids, self._grace_ms).play()
            for session, result in zip(live.sessions, game.results, strict=True):
                if not session:  # even if the others forfeited before its turn came
                    result.MergeFrom(no_show())
        if live.job and not await live.job.stands(game):
            log.warning(
                "A runner held a bot up, so a game is played again", extra={"game": game.id}
            )
            return False
        game.end_time.GetCurrentTime()
        return await self._commits.store(game)

    def _clear_table(self, task: asyncio.Task[bool]) -> None:
        """The one way out for every game, however it ended."""
        live = self.games.pop(task)
        game = live.game
        if not task.cancelled() and task.exception():
            log.error("The referee failed", extra={"game": game.id}, exc_info=task.exception())
        if not task.cancelled() and not task.exception() and task.result():
            end = GameEnd(game_id=game.id, results=game.results)
            del live.running.attempts[live.pairing.number]
            _report(game)
        else:
            end = GameEnd(game_id=game.id, aborted=True)
            live.running.put_back(live.pairing.number)
            metrics.INTERRUPTED.inc()
        for session in filter(None, live.sessions):
            session.end(end)
        if live.job:
            self._runner_pool.release(live.job, end.aborted)
        self._on_end(live.pairing)


def _report(game: Game) -> None:
    metrics.GAMES.inc()
    for bot, result in zip(game.bots, game.results, strict=True):
        if reason := forfeit_name(result):
            metrics.FORFEITED.labels(reason).inc()
            level = logging.DEBUG if result.ending == ENDING_NO_SHOW else logging.INFO
            fields = {"game": game.id, "bot": bot, "reason": reason, "why": result.explanation}
            log.log(level, "Forfeit", extra=fields)


def _base32(number: int) -> str:
    """Eleven characters that are easy to tell apart."""
    return "".join("0123456789abcdefghjkmnpqrstvwxyz"[number >> s & 31] for s in range(50, -5, -5))
