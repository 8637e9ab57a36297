"""Connecting runners, giving them code, listing them, and replacing their token."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence

from arena.accounts.caller import Caller
from arena.accounts.registry import Registry
from arena.common.errors import Unauthenticated, Unavailable
from arena.hosted.jobs import Runner
from arena.hosted.runner_pool import RunnerPool
from arena.hosted.versions import HostedVersions
from arena.programs import requirements
from arena.scheduler.live_games import LiveGames
from arena.scheduler.scheduler import Scheduler
from arena.store import submissions
from arena.store.bots import RUNNER
from arena.store.database import Database
from arena.usecases import paging
from arena.usecases.paging import ListPage, PageRequest
from arena.usecases.status import ServerStatus
from arena.v1 import runners_pb2 as pb
from arena.v1.submissions_pb2 import GetSoftwareResponse, Software

_LONGEST_QUEUE = 200


class Runners:
    """What runners can do, and what the admin can do with them."""

    def __init__(
        self,
        db: Database,
        registry: Registry,
        versions: HostedVersions,
        pool: RunnerPool,
        live_games: LiveGames,
        scheduler: Scheduler,
        status: ServerStatus,
    ) -> None:
        self._db, self._registry, self._pool, self._status = db, registry, pool, status
        self._versions, self._live_games, self._scheduler = versions, live_games, scheduler

    def connect(self, caller: Caller, about: pb.Runner, cached: Collection[str]) -> Runner:
        """Add the runner that has said this hello to the pool, and return it.

        It is told which of its cached code to delete. After an erasure, all runners connect anew.
        """
        self._registry.check_token(caller)  # it may have been rotated since the stream opened
        self._status.check_not_closed()
        runner = self._pool.join(about, str(caller.token))
        if gone := cached and set(cached) - self._versions.digests():
            runner.outgoing.put_nowait(pb.WorkResponse(deleted_code=pb.DeletedCode(digests=gone)))
        return runner

    def receive(self, runner: Runner, frame: pb.WorkRequest) -> bool:
        """Act on a frame from the runner. Return False if the runner has been dropped."""
        if connected := runner in self._pool.runners:
            self._pool.receive(runner, frame)
        return connected

    def disconnect(self, runner: Runner) -> None:
        """Drop a runner whose stream has ended."""
        self._pool.drop(runner, Unavailable("The stream ended."))

    def fetch_code(self, digest: str) -> AsyncIterator[bytes]:
        """Return the pieces of the archive with that digest."""
        return submissions.read_archive(self._db, digest)

    def page(self, request: PageRequest) -> ListPage[pb.Runner]:
        """Return a page of the connected runners, each with what its cores are doing."""
        page = paging.page(request, self._pool.runners)
        return ListPage([self._shown(runner) for runner in page.items], page.next_token)

    def queue(self) -> list[pb.QueuedWork]:
        """Return the trials and then the tournaments' games that have yet to get a core."""
        queue = [
            pb.QueuedWork(bot=submission.bot, waiting_for=self._pool.trial_status(submission))
            for submission in self._pool.waiting_trials()[:_LONGEST_QUEUE]
        ]
        for run in self._scheduler.runs.all():
            if len(queue) == _LONGEST_QUEUE:
                break
            if run.pending.left and any(map(run.entrants.submission, run.playing)):
                why = self._status.why_no_games or self._scheduler.waiting_for(run)
                id, games = run.tournament.id, run.pending.left
                queue.append(pb.QueuedWork(tournament_id=id, games=games, waiting_for=why))
        return queue

    def software(self) -> GetSoftwareResponse:
        """Return the packages and toolchains for submitted bots, in the runners' versions."""
        runners = [runner.about for runner in self._pool.runners if runner.about.cores]
        packages = requirements.ALWAYS_THERE.union(map(requirements.name_of, self._pool.packages))
        toolchains = [runner.toolchains for runner in runners]
        return GetSoftwareResponse(
            packages=_software(packages, [runner.packages for runner in runners]),
            toolchains=_software(set().union(*toolchains), toolchains),
        )

    async def rotate_token(self) -> str:
        """Return a new token for runners, and drop those that used the old one."""
        token = await self._registry.rotate(RUNNER)
        self.drop_unauthorised()
        return token

    def drop_unauthorised(self) -> None:
        """End the streams of the runners whose token is no longer valid."""
        for runner in list(self._pool.runners):
            if not self._registry.owner(runner.token):
                self._pool.drop(runner, Unauthenticated("The token was rotated. Use the new one."))

    def _shown(self, runner: Runner) -> pb.Runner:
        shown = pb.Runner()
        shown.CopyFrom(runner.about)
        shown.jobs, shown.installing = len(runner.jobs), runner.install.is_running
        for job in runner.jobs.values():
            live = self._live_games.games.get(job.game_id)
            running = shown.running_jobs.add(
                bots=[submission.bot for submission in job.submissions.values()],
                game_id=job.game_id,
                tournament_id=live.game.tournament_id if live else "",
                starting=bool(live and not live.board),
            )
            running.start_time.FromDatetime(job.start_time)
        return shown


def _software(names: Collection[str], on_runners: Sequence[Mapping[str, str]]) -> list[Software]:
    return [
        Software(name=name, versions=sorted({each[name] for each in on_runners if name in each}))
        for name in sorted(names)
    ]
