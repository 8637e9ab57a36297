"""The connected runners: sharing games and trials among their cores, and noticing losses."""

import asyncio
import logging
import math
from collections.abc import Callable, Iterator, Sequence

from arena import __version__
from arena.accounts.tokens import new_token
from arena.common import metrics
from arena.common.errors import ArenaError, LeaseLost, Unauthenticated, Unavailable, WrongState
from arena.hosted.jobs import HostedSeat, Job, Runner
from arena.hosted.trial_queue import TrialQueue
from arena.hosted.versions import HostedVersions
from arena.referee.clock import Clock
from arena.referee.outbox import Outbox
from arena.referee.seat import Seat
from arena.referee.session import Session
from arena.store import game_logs
from arena.store.database import Database
from arena.v1 import runners_pb2 as pb
from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import Hello, Welcome
from arena.v1.submissions_pb2 import GameLog, Submission

log = logging.getLogger(__name__)

# All in seconds.
_SILENCE = 5.0  # after which a runner is dropped; it speaks every second
_SHORTEST_REST, _LONGEST_REST = 0.5, 5.0  # for a runner that has failed
_UNFIT = 60.0  # before a runner gets a version again that did not start on it
_SANDBOX_PATIENCE = 60.0  # for which trials wait while no runner has a sandbox

_LONGEST_TEXT = 20_000


class RunnerPool:
    """Every connected runner, with the jobs that each has been given."""

    def __init__(
        self,
        db: Database,
        versions: HostedVersions,
        clock: Clock,
        ids: Iterator[int],
        grace_ms: int,
        packages: Sequence[str] = (),
    ) -> None:
        self.packages = packages
        """The requirements that every runner is told to install."""
        self.runners: list[Runner] = []
        self.seat_tokens: dict[str, HostedSeat] = {}
        """The seats whose streams have not opened yet, by the token that opens each."""
        self.on_room: Callable[[], None] = lambda: None
        """Called when a core may have come free."""
        self.on_ability: Callable[[], None] = lambda: None
        """Called when `free_for` may have changed from None or to None, for any version."""
        self._db, self._versions, self._clock = db, versions, clock
        self._ids, self._grace_ms = ids, grace_ms
        self._trials = TrialQueue(versions)
        self._last_error = ""
        self._sandbox_patience = _SANDBOX_PATIENCE
        self._reports: asyncio.Queue[tuple[Job, pb.JobReport]] = asyncio.Queue()

    @property
    def cores(self) -> int:
        """How many jobs the runners can do at once."""
        return sum(runner.about.cores for runner in self.runners)

    @property
    def free(self) -> int:
        """How many more jobs the runners can take now."""
        return sum(runner.free for runner in self.runners)

    @property
    def problem(self) -> str:
        """Why nothing can be run, if there are runners and none has a sandbox. Else empty."""
        if self.cores or not self.runners:
            return ""
        return f"This arena cannot run submitted bots. {self.runners[0].about.problem}"

    def free_for(self, code: Submission) -> int | None:
        """Return how many free cores could play that version, or None if no runner could."""
        able = [runner for runner in self.runners if runner.can_play(code)]
        fit = [runner for runner in able if code.version not in runner.unfit]
        return sum(runner.free for runner in fit or able) if able else None

    def why_not(self, submission: Submission) -> str:
        """Return a sentence that says why `free_for` finds no runner for a passed submission."""
        if not self.cores:
            return self.problem or "No runner is connected."
        version = submission.version
        if all(lacking := [r.lacks_packages(submission) for r in self.runners if r.about.cores]):
            names = " and ".join(f"`{name}`" for name in sorted(set().union(*lacking)))
            return (
                f"No runner has the packages that version {version} of {submission.bot} uses: "
                f"{names}. They must be in --bot-packages. `arena runners` shows the installs."
            )
        tools = sorted({tool for r in self.runners for tool in r.missing.get(version, ())})
        needs = " and ".join(f"`{tool}`" for tool in tools) or "a program"
        remedy = (
            "Name that version in --bot-packages."
            if any("==" in tool for tool in tools)
            else "Install that on a runner, or name its folder with --toolchains."
        )
        return f"No runner has what version {version} of {submission.bot} needs: {needs}. {remedy}"

    @property
    def longest_start_ms(self) -> int:
        """The longest that one version which hangs at its start can keep its games waiting.

        Each runner tries it for one start time, and remembers the failure twenty times as long.
        """
        return sum(r.about.start_time_ms for r in self.runners if r.about.cores)

    def waiting_trials(self) -> list[Submission]:
        """Return the pending submissions that no core has yet, oldest first."""
        return list(self._trials.waiting())

    def trial_status(self, submission: Submission) -> str:
        """Return a sentence that says what a pending submission is waiting for."""
        if status := self._trials.status(submission):
            return status
        installs = [runner.install for runner in self.runners if runner.about.cores]
        if installs and not any(install.allows_trial(submission) for install in installs):
            if any(install.is_running for install in installs):
                return "Waiting for a runner to install the arena's Python packages."
            return (
                "Waiting for the arena's Python packages, which no runner could install so far. "
                "The organiser sees why in `arena runners`."
            )
        if self._last_error:
            return f"Waiting for the runner, which last failed with: {self._last_error}"
        return (
            self.problem or f"Waiting for {'a free core' if self.cores else 'a runner to connect'}."
        )

    def join(self, about: pb.Runner, token: str) -> Runner:
        """Add and return a runner that has just said hello."""
        self.runners.append(runner := Runner(about, token))
        runner.outgoing.put_nowait(pb.WorkResponse())
        fields = {"runner": about.name, "cores": about.cores, "sandbox": about.sandbox}
        log.info("Runner connected", extra=fields)
        if about.problem:
            log.warning("Runner %s can run no bots. %s", about.name, about.problem)
        else:
            self._sandbox_patience = math.inf
            self._plan_install(runner)
        self.on_ability()
        self._use_free_cores()
        return runner

    def drop(self, runner: Runner, why: ArenaError) -> None:
        """End the runner's stream with that error. Its games and trials are played again."""
        if runner in self.runners:
            self.runners.remove(runner)
            runner.outgoing.put_nowait(why)
            fields = {"runner": runner.about.name, "jobs": len(runner.jobs), "why": str(why)}
            log.info("Runner disconnected", extra=fields)
            for job in runner.jobs.values():
                self._give_up(job, f"Runner {runner.about.name} was lost. {why}")
            self.on_ability()
            self._use_free_cores()

    def receive(self, runner: Runner, frame: pb.WorkRequest) -> None:
        """Act on a frame from the runner: a confirmation, a report of some kind or a ping."""
        runner.silence = 0
        if frame.ping:
            runner.outgoing.put_nowait(pb.WorkResponse())
        elif frame.HasField("installed"):
            self._end_install(runner, frame.installed)
        elif job := runner.jobs.get(frame.confirmation.job_id):
            job.confirm(frame.confirmation)
        elif job := runner.jobs.pop(frame.report.job_id, None):
            self._take_report(job, frame.report)

    def tick(self, seconds: float) -> None:
        """Let that much time pass, dropping silent runners and ending rests.

        Time is counted in ticks, so that a stall of the server's own never adds to a silence.
        """
        for runner in list(self.runners):
            runner.silence += seconds
            runner.install.due_in -= seconds
            if runner.silence > _SILENCE:
                self.drop(runner, Unavailable(f"The runner was silent for {_SILENCE:g} s."))
            elif runner.rest > 0 or runner.unfit:
                runner.rest -= seconds
                unfit = len(runner.unfit)
                runner.unfit = {v: left - seconds for v, left in runner.unfit.items() if left > 0}
                if len(runner.unfit) < unfit:
                    self.on_ability()
                self._use_free_cores()
        self._trials.tick(seconds)
        self._sandbox_patience -= seconds * bool(self.problem)
        self.start_trials()

    def start_trials(self) -> None:
        """Give free cores to installs and then to trials. Both go before games: an author waits."""
        self._start_installs()
        while self.free and (submission := self._trials.take(self._can_try)):
            job, order = self._new_job({0: submission}, "")
            job.runner.outgoing.put_nowait(pb.WorkResponse(job=order))

    def seat_for(self, submission: Submission) -> HostedSeat:
        """Return a new seat in which that version can play one game."""
        return HostedSeat(submission, self._clock, self._ids)

    def assign_game(self, game: Game, seats: Sequence[Seat], hidden: bool = False) -> Job | None:
        """Give the hosted ones among a game's seats to a free core, of which there must be one.

        Return the job, or None if no seat is hosted.
        """
        hosted = {n: seat for n, seat in enumerate(seats) if isinstance(seat, HostedSeat)}
        if not hosted:
            return None
        job, order = self._new_job({n: seat.submission for n, seat in hosted.items()}, game.id)
        job.tournament_id = game.tournament_id
        versions = {seat.version for seat in hosted.values()}
        others = [
            other
            for other in self.runners
            if other is not job.runner and other.about.cores
            if not any(other.lacks_packages(seat.submission) for seat in hosted.values())
        ]
        last_chance = not any(versions.isdisjoint(other.refused) for other in others)
        for entry, seat in zip(order.seats, hosted.values(), strict=True):
            entry.last_chance = last_chance
            entry.hidden_tournament_id = game.tournament_id if hidden else ""
            entry.token, seat.job = new_token(), job
            self.seat_tokens[entry.token] = seat
            job.seats.append(seat)
        job.runner.outgoing.put_nowait(pb.WorkResponse(job=order))
        return job

    def attach(self, token: str) -> tuple[Session, Outbox]:
        """Spend a seat's token on its stream, and return the seat and the stream's outbox."""
        if not ((seat := self.seat_tokens.pop(token, None)) and seat.job):
            raise Unauthenticated("That seat's token has been used, or its game is over.")
        outbox = seat.attach(Hello(), Welcome(bot=seat.bot, server_version=__version__))
        seat.drain()  # the stream ends with its one game
        if all(each.outbox for each in seat.job.seats):
            seat.job.seated.set()
        return seat, outbox

    def release(self, job: Job, aborted: bool) -> None:
        """Forget a job whose game is over, and tell the runner to stop if it was aborted."""
        self.seat_tokens = {t: seat for t, seat in self.seat_tokens.items() if seat.job is not job}
        if aborted and job.id in job.runner.jobs:
            job.runner.outgoing.put_nowait(pb.WorkResponse(cancel_job_id=job.id))

    def check_can_run(self) -> None:
        """Raise WrongState if there are runners and none of them has a sandbox."""
        if self.problem:
            raise WrongState(self.problem)

    async def store_reports(self) -> None:
        """Store the verdicts and logs that runners report, until cancelled.

        If Redis is away, a trial is run again and a log is lost.
        """
        while True:
            job, report = await self._reports.get()
            for seat, code in job.submissions.items():
                text = report.logs.get(seat, "")[:_LONGEST_TEXT]
                try:
                    if not job.game_id:
                        await self._versions.record_verdict(
                            code.bot, code.number, report.passed, text, _findings(report)
                        )
                    elif text and job.keeps_logs:
                        entry = GameLog(game_id=job.game_id, version=code.version, text=text)
                        entry.runner, entry.tournament_id = job.runner.about.name, job.tournament_id
                        entry.end_time.GetCurrentTime()
                        first = min(n for n, c in job.submissions.items() if c.bot == code.bot)
                        await game_logs.add(self._db, code.bot, entry, seat if seat > first else 0)
                except LeaseLost:
                    raise
                except Unavailable:
                    pass
            self._end_trial(job)

    async def fail_trials_without_sandbox(self) -> None:
        """Fail the pending trials, once it is clear that no runner here has a sandbox."""
        for submission in list(self._versions.pending) if self._sandbox_patience < 0 else ():
            if problem := self.problem:
                await self._versions.record_verdict(
                    submission.bot, submission.number, False, problem
                )

    def _plan_install(self, runner: Runner) -> None:
        if runner.about.toolchains:
            runner.install.due_in = 0
        elif self.packages:
            runner.about.packages_problem = "It is too old to install packages. Upgrade it."
        else:
            runner.install.is_done = True

    def _start_installs(self) -> None:
        for runner in self.runners:
            if runner.install.due_in <= 0 and runner.free:
                runner.install.begin()
                order = pb.Install(requirements=self.packages)
                runner.outgoing.put_nowait(pb.WorkResponse(install=order))

    def _end_install(self, runner: Runner, report: pb.InstallReport) -> None:
        about = runner.about
        about.packages.clear()
        about.packages.update(report.packages)
        about.packages_problem = report.error[:1000]
        runner.install.end(failed=bool(report.error))
        if report.error:
            fields = {"runner": about.name, "why": about.packages_problem}
            log.warning("A runner could not install the packages, and will try again", extra=fields)
        self.on_ability()
        self._use_free_cores()

    def _can_try(self, submission: Submission) -> bool:
        return any(r.free and r.install.allows_trial(submission) for r in self.runners)

    def _new_job(self, submissions: dict[int, Submission], game_id: str) -> tuple[Job, pb.Job]:
        """Take a core on the best free runner. Return the job and the message to send for it."""
        codes = submissions.values()
        versions = {code.version for code in codes}
        runner = max(
            (runner for runner in self.runners if runner.free),
            key=lambda r: (
                bool(game_id) or r.install.allows_trial(submissions[0]),
                sum(not r.lacks_packages(code) for code in codes),
                all(map(r.can_play, codes)),
                versions.isdisjoint(r.unfit),
                versions.isdisjoint(r.refused),
                -r.failures,
                len(versions.intersection(r.warm)),
                r.free,
            ),
        )
        runner.warm.extend(versions.difference(runner.warm))
        job = Job(next(self._ids), runner, submissions, game_id)
        runner.jobs[job.id] = job
        order = pb.Job(id=job.id, trial=not game_id, grace_ms=self._grace_ms)
        for seat, code in submissions.items():
            order.seats.add(
                seat=seat,
                bot=code.bot,
                version=code.version,
                digest=code.digest,
                tools=code.tools,
                packages=code.packages,
                requirements=code.requirements,
                imports=code.imports,
            )
        return job, order

    def _take_report(self, job: Job, report: pb.JobReport) -> None:
        runner = job.runner
        if report.error:
            metrics.RUNNER_FAILURES.inc()
            if version := report.unfit_version:
                if version in runner.unfit:  # there was no better runner for the whole table
                    runner.rest = _SHORTEST_REST
                runner.unfit[version], runner.missing[version] = _UNFIT, list(report.missing_tools)
                runner.refused.add(version)
                self.on_ability()
            else:
                self._last_error, runner.failures = report.error[:1000], runner.failures + 1
                runner.rest = min(runner.failures * _SHORTEST_REST, _LONGEST_REST)
            bots = [code.bot for code in job.submissions.values()]
            fields = {"runner": runner.about.name, "bots": bots, "why": report.error[-1000:]}
            log.warning("A runner could not do a job, which will be tried again", extra=fields)
            # Anyone may read why a game did not count, and the error can hold a bot's output.
            why = f"Runner {runner.about.name} could not play it. The server's log says why."
            self._give_up(job, why, report.error[:1000])
        else:
            self._last_error, runner.failures = "", 0
            runner.refused -= {code.version for code in job.submissions.values()}
            job.lose(f"Runner {runner.about.name} ended its job early.")
            self._reports.put_nowait((job, report))
        self._use_free_cores()

    def _give_up(self, job: Job, why: str, error: str = "") -> None:
        job.lose(why)
        self._end_trial(job, error)

    def _end_trial(self, job: Job, error: str = "") -> None:
        if not job.game_id:
            self._trials.end(job.submissions[0], error)

    def _use_free_cores(self) -> None:
        self.start_trials()
        self.on_room()


def _findings(report: pb.JobReport) -> Submission:
    """Return the fields of a submission that the report of its trial gives."""
    turn = report.failed_turn if report.HasField("failed_turn") else None
    return Submission(
        tools=report.tools,
        packages=report.packages,
        player_counts=report.player_counts,
        failed_turn=turn,
    )
