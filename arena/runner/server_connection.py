"""One connection to the arena: the jobs that come over it, each on a core of its own."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any

import grpc

from arena.common.errors import ArenaError
from arena.runner import trial
from arena.runner.faults import BotFault, VersionCannotRun
from arena.runner.hosted_bot import HostedBot
from arena.runner.packages import BotPackages
from arena.runner.relay import SeatRelay
from arena.runner.sandbox.sandbox import Interrupted
from arena.runner.warm_bots import WarmBots
from arena.v1 import runners_pb2 as pb
from arena.v1.referee_pb2_grpc import RefereeServiceStub
from arena.v1.runners_pb2_grpc import RunnerServiceStub
from fishbot.channel import authorization

log = logging.getLogger(__name__)

_HEARTBEAT = 1.0
_MOST_UNANSWERED = 10  # pings, after which the server counts as gone
_WELCOME_TIME = 10.0
_MOST_CACHED = 10_000  # digests in a hello, which then still fits in a message


class ServerConnection:
    """The runner's end of one Work stream. It runs the server's jobs and reports on each."""

    def __init__(
        self,
        channel: grpc.aio.Channel,
        token: str,
        warm_bots: WarmBots,
        packages: BotPackages,
        cores: Sequence[int],
    ) -> None:
        self.welcomed = False
        self._unanswered: int | None = None
        """The pings since the last answer, or None if there was none, as from an older server."""
        self._runners: Any = RunnerServiceStub(channel)
        self._referee: Any = RefereeServiceStub(channel)
        self._metadata, self._warm_bots, self._free_cores = (
            authorization(token),
            warm_bots,
            list(cores),
        )
        self._packages = packages
        self._outgoing: asyncio.Queue[pb.WorkRequest] = asyncio.Queue()
        self._jobs: dict[int, asyncio.Task[pb.JobReport]] = {}
        self._relays: dict[int, dict[int, SeatRelay]] = {}
        self._background: set[asyncio.Task[None]] = set()

    async def work(self, about: pb.Runner) -> None:
        """Run the server's jobs until the stream ends. Raises AioRpcError or TimeoutError."""
        stream = self._runners.Work(metadata=self._metadata)
        cached = self._warm_bots.cached_digests()[:_MOST_CACHED]
        first = pb.WorkRequest(hello=about, cached_digests=cached)
        first.hello.packages.update(self._packages.versions)
        self._outgoing.put_nowait(first)
        self._in_background(self._write(stream))
        try:
            async with asyncio.timeout(_WELCOME_TIME) as limit:
                if not isinstance(await stream.read(), pb.WorkResponse):
                    return
                limit.reschedule(None)
                self.welcomed = True
                log.info("Connected", extra={"cores": about.cores, "sandbox": about.sandbox})
                self._in_background(self._ping(limit))
                while isinstance(frame := await stream.read(), pb.WorkResponse):
                    self._handle_order(frame)
        finally:
            tasks = [*self._jobs.values(), *self._background]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _handle_order(self, order: pb.WorkResponse) -> None:
        match order.WhichOneof("order"):
            case "job":
                job, core = order.job, self._free_cores.pop()
                work = self._run_trial if job.trial else self._run_game
                self._jobs[job.id] = task = asyncio.create_task(work(job, core))
                task.add_done_callback(partial(self._report, job, core))
            case "cancel_job_id" if order.cancel_job_id in self._jobs:
                self._jobs[order.cancel_job_id].cancel()
            case "question":
                self._in_background(self._confirm_forfeits(order.question))
            case "deleted_code":
                self._in_background(self._warm_bots.forget(set(order.deleted_code.digests)))
            case "install":
                self._in_background(self._install(order.install, self._free_cores.pop()))
            case None:
                self._unanswered = 0

    def _report(self, job: pb.Job, core: int, task: asyncio.Task[pb.JobReport]) -> None:
        """Free a finished job's core, and queue its report for the server."""
        del self._jobs[job.id]
        self._relays.pop(job.id, None)
        self._free_cores.append(core)
        if task.cancelled():
            report = pb.JobReport(error="The trial was stopped." if job.trial else "")
        elif error := task.exception():
            expected = isinstance(error, ArenaError | OSError | grpc.RpcError)
            why = error.details() if isinstance(error, grpc.aio.AioRpcError) else str(error)
            log.error("A job failed: %s", why, exc_info=None if expected else error)
            report = pb.JobReport(error=(why or type(error).__name__)[:8000])
            if isinstance(error, VersionCannotRun):
                report.unfit_version = error.version
                report.missing_tools.extend(error.missing)
        else:
            report = task.result()
        report.job_id = job.id
        self._outgoing.put_nowait(pb.WorkRequest(report=report))

    async def _install(self, order: pb.Install, core: int) -> None:
        """Install the organiser's packages, free the core, and report."""
        why = ""
        try:
            await self._packages.install(order.requirements, core)
        except Exception as error:
            why = str(error) or type(error).__name__
            expected = isinstance(error, ArenaError | OSError)
            log.error("The packages were not installed. %s", why, exc_info=not expected)
        self._free_cores.append(core)
        report = pb.InstallReport(packages=self._packages.versions, error=why)
        self._outgoing.put_nowait(pb.WorkRequest(installed=report))

    async def _run_trial(self, job: pb.Job, core: int) -> pb.JobReport:
        seat = job.seats[0]
        try:
            seat.packages.update(self._packages.used_by(seat))
            report = await trial.run(
                seat.bot, partial(self._warm_bots.borrow, seat, self._fetch, core, trial=True)
            )
        except BotFault as fault:
            report = pb.JobReport(logs={0: str(fault)}, failed_turn=fault.turn)
        else:
            report.tools.extend(await self._warm_bots.tools_used(seat))
            report.packages.update(seat.packages)
        report.logs[0] = await self._warm_bots.verdict(seat, report.logs[0], report.passed)
        return report

    async def _run_game(self, job: pb.Job, core: int) -> pb.JobReport:
        """Play a game's hosted seats. No stream opens, so no clock runs, until all have started."""
        async with AsyncExitStack() as stack:
            relays = {
                s.seat: SeatRelay(await self._borrow_bot(s, core, stack), job.grace_ms)
                for s in job.seats
            }
            self._relays[job.id], playing = relays, []
            for seat in job.seats:
                stream = self._referee.Play(metadata=authorization(seat.token))
                playing.append(asyncio.create_task(relays[seat.seat].play(stream, seat.version)))
                stack.callback(stream.cancel)
                stack.callback(playing[-1].cancel)
            return pb.JobReport(logs=dict(zip(relays, await asyncio.gather(*playing), strict=True)))

    async def _borrow_bot(
        self, seat: pb.JobSeat, core: int, stack: AsyncExitStack
    ) -> HostedBot | str:
        """Return a seat's bot, or the reason why it forfeits. Raises VersionCannotRun."""
        try:
            return await stack.enter_async_context(self._warm_bots.borrow(seat, self._fetch, core))
        except BotFault as fault:
            if not seat.last_chance:
                raise VersionCannotRun(seat, fault) from None
            return str(fault)

    async def _confirm_forfeits(self, question: pb.Lateness) -> None:
        """Tell the server which turns were late by this clock too, and of any interruption."""
        relays, answer = self._relays.get(question.job_id, {}), pb.Lateness(job_id=question.job_id)
        for seat, turn in question.turns.items():
            if seat in relays and await relays[seat].was_late(turn):
                answer.turns[seat] = turn
        try:
            for relay in relays.values():
                await relay.check_not_interrupted()
        except Interrupted as error:
            answer.interruption = str(error)
        self._outgoing.put_nowait(pb.WorkRequest(confirmation=answer))

    async def _fetch(self, digest: str) -> AsyncIterator[bytes]:
        request = pb.FetchCodeRequest(digest=digest)
        async for piece in self._runners.FetchCode(request, metadata=self._metadata):
            yield piece.data

    async def _write(self, stream: Any) -> None:
        with suppress(grpc.RpcError, asyncio.InvalidStateError):  # the reader hears why
            while True:
                await stream.write(await self._outgoing.get())

    async def _ping(self, limit: asyncio.Timeout) -> None:
        """Ping the server, and make `limit` expire once it has stopped answering.

        A proxy answers gRPC's own pings, and takes frames for a server whose machine has gone.
        """
        while (self._unanswered or 0) < _MOST_UNANSWERED:
            self._outgoing.put_nowait(pb.WorkRequest(ping=True))
            if self._unanswered is not None:
                self._unanswered += 1
            await asyncio.sleep(_HEARTBEAT)
        limit.reschedule(0)

    def _in_background(self, work: Coroutine[None, None, None]) -> None:
        self._background.add(task := asyncio.create_task(work))
        task.add_done_callback(self._background.discard)
