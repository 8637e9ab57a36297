"""The runners: sharing games and trials among their cores, and noticing when one has gone."""

import asyncio
import logging
import math
from collections.abc import Callable, Iterator

from arena import __version__
from arena.accounts.registry import new_token
from arena.common import metrics
from arena.common.errors import ArenaError, LeaseLost, Unauthenticated, Unavailable, WrongState
from arena.hosted.jobs import Job, Runner
from arena.hosted.versions import HostedVersions
from arena.referee.clock import Clock
from arena.referee.outbox import Outbox
from arena.referee.session import Session
from arena.store import game_logs
from arena.store.database import Database
from arena.v1 import runners_pb2 as pb
from arena.v1.referee_pb2 import Hello, Welcome
from arena.v1.submissions_pb2 import GameLog, Submission

log = logging.getLogger(__name__)

_SILENCE = 5.0  # seconds; a runner speaks every second
_LONGEST_REST = 5.0
_UNFIT = 60.0
_HOPELESS = 60.0
_LONGEST_TEXT = 20_000


class RunnerPool:
    def __init__(
        self,
        db: Database,
        hosted_versions: HostedVersions,
        clock: Clock,
        ids: Iterator[int],
        grace_ms: int,
    ) -> None:
        self.runners: list[Runner] = []
        self.seats: dict[str, tuple[Job, Session]] = {}
        """By token, until their streams open."""
        self.on_room: Callable[[], None] = lambda: None
        self._db, self._hosted_versions, self._clock = db, hosted_versions, clock
        self._ids, self._grace_ms = ids, grace_ms
        self._on_trial: set[tuple[str, int]] = set()
        self._last_error = ""
        self._hope = _HOPELESS
        self._reports: asyncio.Queue[tuple[Job, pb.JobReport]] = asyncio.Queue()

    @property
    def cores(self) -> int:
        return sum(runner.about.cores for runner in self.runners)

    @property
    def free(self) -> int:
        return sum(runner.free for runner in self.runners)

    @property
    def problem(self) -> str:
        """Why nothing can be run, if there are runners and all of them say so."""
        if self.cores or not self.runners:
            return ""
        return f"This arena cannot run submitted bots. {self.runners[0].about.problem}"

    def free_for(self, version: str) -> int | None:
        """None if no runner could play it, even with a core free."""
        able = [r.free for r in self.runners if r.about.cores and version not in r.unfit]
        return sum(able) if able else None

    def delay(self, submission: Submission) -> str:
        """What a pending submission is waiting for."""
        if (submission.bot, submission.number) in self._on_trial:
            return "Its trial is running."
        if self._last_error:
            return f"Waiting for the runner, which last failed with: {self._last_error}"
        return (
            self.problem or f"Waiting for {'a free core' if self.cores else 'a runner to connect'}."
        )

    def join(self, about: pb.Runner, token: str) -> Runner:
        self.runners.append(runner := Runner(about, token))
        runner.orders.put_nowait(pb.WorkResponse())
        fields = {"runner": about.name, "cores": about.cores, "sandbox": about.sandbox}
        log.info("Runner connected", extra=fields)
        if about.problem:
            log.warning("Runner %s can run no bots. %s", about.name, about.problem)
        else:
            self._hope = math.inf
        self._make_use()
        return runner

    def drop(self, runner: Runner, why: ArenaError) -> None:
        if runner in self.runners:
            self.runners.remove(runner)
            runner.orders.put_nowait(why)
            fields = {"runner": runner.about.name, "jobs": len(runner.jobs), "why": str(why)}
            log.info("Runner disconnected", extra=fields)
            for job in runner.jobs.values():
                self._give_up(job)
            self._make_use()

    def hear(self, runner: Runner, frame: pb.WorkRequest) -> None:
        runner.silence = 0
        if job := runner.jobs.get(frame.confirmation.job_id):
            job.answer(dict(frame.confirmation.turns))
        elif job := runner.jobs.pop(frame.report.job_id, None):
            self._close(job, frame.report)

    def tick(self, seconds: float) -> None:
        """Silence is counted in ticks, so that a stall of the server's own never adds to it."""
        for runner in list(self.runners):
            runner.silence += seconds
            if runner.silence > _SILENCE:
                self.drop(runner, Unavailable(f"The runner was silent for {_SILENCE:g} s."))
            elif runner.rest > 0 or runner.unfit:
                runner.rest -= seconds
                runner.unfit = {v: left - seconds for v, left in runner.unfit.items() if left > 0}
                self._make_use()
        self._hope -= seconds * bool(self.problem)
        self.start_trials()

    def start_trials(self) -> None:
        """They go before games, since an author is waiting."""
        for submission in self._hosted_versions.pending:
            if not self.free:
                return
            if (key := (submission.bot, submission.number)) not in self._on_trial:
                self._on_trial.add(key)
                self.assign({0: submission}, "")

    def assign(self, seats: dict[int, Submission], game_id: str) -> Job:
        """Give a game's hosted seats, or a trial, to a free core. There must be one."""
        versions = {submission.version for submission in seats.values()}
        runner = max(
            (runner for runner in self.runners if runner.free),
            key=lambda r: (
                versions.isdisjoint(r.unfit),
                versions.isdisjoint(r.refused),
                -r.failures,
                len(versions.intersection(r.warm)),
                r.free,
            ),
        )
        runner.warm.extend(versions.difference(runner.warm))
        job = Job(next(self._ids), runner, seats, game_id)
        order = pb.Job(id=job.id, trial=not game_id, grace_ms=self._grace_ms)
        for seat, code in seats.items():
            entry = order.seats.add(
                seat=seat, bot=code.bot, version=code.version, digest=code.digest
            )
            if game_id:
                hello = Hello(version=code.version)
                session = Session(code.bot, hello, self._clock, self._ids, _watching(job, seat))
                others = (other for other in self.runners if other is not runner)
                entry.last_chance = all(code.version in r.refused for r in others if r.about.cores)
                entry.token, job.sessions[seat] = new_token(), session
                self.seats[entry.token] = job, session
        runner.jobs[job.id] = job
        runner.orders.put_nowait(pb.WorkResponse(job=order))
        return job

    def attach(self, token: str) -> tuple[Session, Outbox]:
        """Spend a seat's token on its stream."""
        if token not in self.seats:
            raise Unauthenticated("That seat's token has been used, or its game is over.")
        job, session = self.seats.pop(token)
        outbox = session.attach(Hello(), Welcome(bot=session.bot, server_version=__version__))
        session.drain()  # the stream ends with its one game
        if all(each.outbox for each in job.sessions.values()):
            job.seated.set()
        return session, outbox

    def release(self, job: Job, aborted: bool) -> None:
        """The game is over."""
        self.seats = {token: seat for token, seat in self.seats.items() if seat[0] is not job}
        if aborted and job.id in job.runner.jobs:
            job.runner.orders.put_nowait(pb.WorkResponse(cancel_job_id=job.id))

    def check_able(self) -> None:
        if self.problem:
            raise WrongState(self.problem)

    async def record(self) -> None:
        """Store verdicts and logs. If Redis is away, a trial is held again and a log is lost."""
        while True:
            job, report = await self._reports.get()
            for seat, code in job.seats.items():
                text = report.logs.get(seat, "")[:_LONGEST_TEXT]
                try:
                    if not job.game_id:
                        await self._hosted_versions.judge(
                            code.bot, code.number, report.passed, text
                        )
                    elif text:
                        entry = GameLog(game_id=job.game_id, version=code.version, text=text)
                        entry.end_time.GetCurrentTime()
                        await game_logs.add(self._db, code.bot, entry)
                except LeaseLost:
                    raise
                except Unavailable:
                    pass
            self._end_trial(job)

    async def fail_hopeless_trials(self) -> None:
        """Those that came before it was known that this arena has no runner with a sandbox."""
        for submission in list(self._hosted_versions.pending) if self._hope < 0 else ():
            if problem := self.problem:
                await self._hosted_versions.judge(submission.bot, submission.number, False, problem)

    def _close(self, job: Job, report: pb.JobReport) -> None:
        runner = job.runner
        if report.error:
            metrics.RUNNER_FAILURES.inc()
            if report.unfit_version:
                runner.unfit[report.unfit_version] = _UNFIT
                runner.refused.add(report.unfit_version)
            else:
                self._last_error, runner.failures = report.error[:1000], runner.failures + 1
                runner.rest = min(runner.failures / 2, _LONGEST_REST)
            bots = [code.bot for code in job.seats.values()]
            fields = {"runner": runner.about.name, "bots": bots, "why": report.error[-1000:]}
            log.warning("A runner could not do a job, which will be tried again", extra=fields)
            self._give_up(job)
        else:
            self._last_error, runner.failures = "", 0
            runner.refused -= {code.version for code in job.seats.values()}
            job.lose()
            self._reports.put_nowait((job, report))
        self._make_use()

    def _give_up(self, job: Job) -> None:
        job.lose()
        self._end_trial(job)

    def _end_trial(self, job: Job) -> None:
        if not job.game_id:
            self._on_trial.discard((job.seats[0].bot, job.seats[0].number))

    def _make_use(self) -> None:
        self.start_trials()
        self.on_room()


def _watching(job: Job, seat: int) -> Callable[[str], None]:
    """A hosted seat that loses its stream in a game has been let down by its runner."""
    return lambda _: job.lose() if job.sessions[seat].games else None
