"""Submitting a bot's code, and managing its versions and logs."""

from collections.abc import AsyncIterator

from arena.accounts.caller import Caller
from arena.accounts.limits import CallerLimits
from arena.accounts.registry import Registry
from arena.common.errors import Denied, WrongState
from arena.hosted.upload_spool import Upload, UploadSpool
from arena.scheduler.players import Players
from arena.scheduler.scheduler import Scheduler
from arena.store import game_logs, submissions, tournaments
from arena.store.database import Database
from arena.usecases import paging
from arena.usecases.hidden import hidden_from
from arena.usecases.paging import ListPage, PageRequest
from arena.v1.submissions_pb2 import SUBMISSION_STATE_PENDING, GameLog, Submission
from arena.v1.tournaments_pb2 import Tournament


class Submissions:
    """What a bot's owner, or the staff, can do with the bot's code."""

    def __init__(
        self,
        db: Database,
        registry: Registry,
        players: Players,
        scheduler: Scheduler,
        spool: UploadSpool,
        limits: CallerLimits,
    ) -> None:
        self._db, self._registry, self._scheduler = db, registry, scheduler
        self._versions, self._runner_pool = players.versions, players.runner_pool
        self._spool, self._limits = spool, limits

    async def submit(
        self, caller: Caller, name: str, upload: Upload, request_id: str
    ) -> Submission:
        """Receive an upload and return its submission, which then waits for its trial.

        A repeated `request_id` returns the submission that it made before, whatever the limits.
        """
        bot = self._registry.owned(caller, name)
        if bot.house:
            raise Denied("A house bot's code is the arena's own.")
        if earlier := await self._versions.earlier(bot.name, request_id):
            return await self._with_report(earlier)
        self._runner_pool.check_can_run()
        self._versions.check_room(bot.name)
        self._spool.check_free(bot.name)
        self._limits.charge_submission(caller)
        async with self._spool.receive(bot.name, upload) as code:
            self._registry.check_token(caller)  # it may have been revoked during the upload
            made = await self._versions.submit(
                bot.name, code.digest, code.archive, request_id, code.needs
            )
        return await self._with_report(made)

    async def get(self, caller: Caller, name: str, number: int) -> Submission:
        """Return a submission with the report of its trial, or with what that is waiting for."""
        found = self._versions.get(self._own(caller, name), number)
        if all(each.number != number for each in self._visible(caller, found.bot)):
            raise Denied(f"Submission {number} belongs to the earlier authors of {found.bot}.")
        return await self._with_report(found)

    def page(self, caller: Caller, name: str, request: PageRequest) -> ListPage[Submission]:
        """Return a page of the bot's submissions, newest first and without their reports."""
        return paging.page_backwards(request, self._visible(caller, self._own(caller, name)))

    async def use_version(self, caller: Caller, name: str, version: str) -> Submission:
        """Make an earlier version current, or none, and return the submission that says so."""
        bot = self._own(caller, name)
        self._limits.charge_submission(caller)
        if version:
            self._own_version(caller, bot, version)
        return await self._versions.use(bot, version)

    async def delete_version(self, caller: Caller, name: str, version: str) -> None:
        """Delete a version's code, unless a tournament still needs it.

        The arena cannot know yet which deadlines the version has met, so only the staff's deletion
        removes the code at once.
        """
        bot, db = self._own(caller, name), self._db
        self._own_version(caller, bot, version)
        self._limits.charge_calls(caller, 20)
        everyone = range(1, await tournaments.count(db) + 1)
        played = await submissions.pinned_in(db, bot, version, everyone)
        for tournament in await tournaments.running(db):
            run = self._scheduler.runs.by_id.get(tournament.id)
            entry = run.entrants.submission(bot) if run and bot in tournament.bots else None
            named = f"{bot}@{version}" in tournament.bots
            if named or int(tournament.id) in played or (entry and entry.version == version):
                raise WrongState(f"{version} is playing in {_named(tournament, caller)}.")
        for tournament in await tournaments.get_many(db, played):
            if tournament.hosted_only and not caller.is_admin:
                raise Denied(
                    f"{version} played in {_named(tournament, caller)}, which was hosted-only, "
                    "so only the organiser can delete it."
                )
        await self._versions.delete(bot, version, keep_code=not caller.is_staff)

    def download(self, caller: Caller, name: str, version: str) -> AsyncIterator[bytes]:
        """Return the pieces of a version's archive."""
        found = self._own_version(caller, self._own(caller, name), version)
        self._limits.charge_calls(caller, min(100, found.size // 2**20))
        return submissions.read_archive(self._db, found.digest)

    async def logs(
        self, caller: Caller, name: str, game_id: str, request: PageRequest
    ) -> ListPage[GameLog]:
        """Return a page of what the bot printed, newest game first, or in the one game named."""
        bot = self._own(caller, name)
        self._limits.charge_calls(caller, paging.size(request) // 10)
        page = paging.page_backwards(request, await game_logs.names(self._db, bot, game_id))
        found = await game_logs.get_many(self._db, bot, page.items)
        hidden = await hidden_from(self._db, caller)
        return ListPage([log for log in found if log.tournament_id not in hidden], page.next_token)

    def _own(self, caller: Caller, name: str) -> str:
        return self._registry.owned(caller, name).name

    def _visible(self, caller: Caller, bot: str) -> list[Submission]:
        """Return the bot's submissions. Only the staff get those of its earlier authors."""
        versions = self._versions
        return (
            versions.submissions.get(bot, []) if caller.is_staff else versions.since_handover(bot)
        )

    def _own_version(self, caller: Caller, bot: str, version: str) -> Submission:
        found = self._versions.require(bot, version, or_kept=caller.is_staff)
        if all(each.version != version for each in self._visible(caller, bot)):
            raise Denied(f"{version} belongs to the earlier authors of {bot}.")
        return found

    async def _with_report(self, submission: Submission) -> Submission:
        if submission.state == SUBMISSION_STATE_PENDING:
            whole = Submission(report=self._runner_pool.trial_status(submission))
        else:
            whole = Submission(report=await submissions.report(self._db, submission))
        whole.MergeFrom(submission)
        return whole


def _named(tournament: Tournament, caller: Caller) -> str:
    is_secret = tournament.hidden and not caller.sees_hidden
    return "a tournament" if is_secret else f"tournament {tournament.id}"
