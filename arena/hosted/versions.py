"""Every bot's submissions, and the version that follows from them at any moment.

A bot's submissions only grow, and each has one verdict for good. So what was current at a deadline
never changes, even if its trial ended after the deadline.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from arena.common import metrics
from arena.common.errors import Invalid, NotFound, OverLimit, WrongState
from arena.common.profiles import SUBMITTED
from arena.common.settings import Settings
from arena.store import requests
from arena.store import submissions as stored
from arena.store.database import Command, Database
from arena.v1.submissions_pb2 import SUBMISSION_STATE_FAILED as FAILED
from arena.v1.submissions_pb2 import SUBMISSION_STATE_PASSED as PASSED
from arena.v1.submissions_pb2 import SUBMISSION_STATE_PENDING as PENDING
from arena.v1.submissions_pb2 import FailedTurn, Submission
from arena.v1.tournaments_pb2 import Tournament

log = logging.getLogger(__name__)

_MOST_SUBMISSIONS = 2000  # for each bot
_MOST_PENDING = 3


class HostedVersions:
    """A copy in memory of the stored submissions. Every change to them goes through it."""

    def __init__(self, db: Database, settings: Settings) -> None:
        self.submissions: dict[str, list[Submission]] = {}
        """By bot, oldest first. A bot that has none is left out."""
        self.pending: list[Submission] = []
        """The submissions that have no verdict yet, oldest first."""
        self.on_change: Callable[[str], None] = lambda bot: None
        """Called with a bot's name when its submissions have changed."""
        self._db, self._settings = db, settings
        self._lock = asyncio.Lock()

    async def load(self) -> None:
        """Replace the copy with what Redis holds."""
        async with self._lock:
            found = await stored.load(self._db)
            self.submissions, self.pending = {}, []
            for submission in found:
                self._remember(submission)
            self.pending.sort(key=_submitted_at)
        for bot in self.submissions:
            self.on_change(bot)

    def get(self, bot: str, number: int) -> Submission:
        """Return the bot's submission with that number, counted from 1. Raises NotFound."""
        if not 0 < number <= len(self.submissions.get(bot, ())):
            raise NotFound(f"{bot} has no submission {number}. See `arena bot versions {bot}`.")
        return self.submissions[bot][number - 1]

    def find(self, bot: str, version: str) -> Submission | None:
        """Return a submission of that version that is not deleted, preferring a passed one."""
        same = [s for s in self.submissions.get(bot, ()) if s.version == version and not s.deleted]
        return max(same, key=lambda s: s.state == PASSED) if same and version else None

    def require(self, bot: str, version: str) -> Submission:
        """Return what `find` does, and raise NotFound in place of None."""
        if not (found := self.find(bot, version)):
            raise NotFound(
                f"The arena has no code for version {version[:64]!r} of {bot}. "
                f"See `arena bot versions {bot}`."
            )
        return found

    def current(self, bot: str) -> str:
        """Return the bot's current version, or an empty string if it has none."""
        latest = next(
            (s for s in reversed(self.submissions.get(bot, ())) if s.state == PASSED), None
        )
        return latest.version if latest and not latest.deleted else ""

    def first_passes(self, bot: str) -> list[Submission]:
        """Return the submission with which each of the bot's versions passed, oldest first."""
        first: dict[str, Submission] = {}
        for submission in self.submissions.get(bot, ()):
            if submission.state == PASSED and submission.version:
                first.setdefault(submission.version, submission)
        return list(first.values())

    def predecessor(self, bot: str, version: str) -> Submission | None:
        """Return the version that was current until this one first passed, if its code is kept."""
        before = ""
        for submission in self.submissions.get(bot, ()):
            if submission.state == PASSED:
                if submission.version == version:
                    return self.find(bot, before)
                before = submission.version
        return None

    def count_hosted(self) -> int:
        """Return how many bots have a current version."""
        return sum(bool(self.current(bot)) for bot in list(self.submissions))

    def entry(self, bot: str, tournament: Tournament) -> Submission | None:
        """Return the submission with which the bot enters that tournament, if any.

        The result is a pending submission while its trial has yet to decide which one enters.
        """
        fixed = tournament.HasField("versions_as_of")
        cutoff = (tournament.versions_as_of if fixed else tournament.create_time).ToNanoseconds()
        for submission in reversed(self.submissions.get(bot, ())):
            in_time = _submitted_at(submission) <= cutoff
            if submission.state == PENDING and in_time:
                return submission
            if submission.state == PASSED and (in_time or not fixed):
                return submission if submission.version and not submission.deleted else None
        return None

    def check_room(self, bot: str) -> None:
        """Raise OverLimit if the bot may not have another submission now."""
        theirs = self.submissions.get(bot, [])
        if len(theirs) >= _MOST_SUBMISSIONS:
            raise OverLimit(f"A bot can have {_MOST_SUBMISSIONS:,} submissions. Use a new name.")
        if sum(submission.state == PENDING for submission in theirs) >= _MOST_PENDING:
            raise OverLimit(f"{bot} has {_MOST_PENDING} trials waiting. Let one end first.")

    async def earlier(self, bot: str, request_id: str) -> Submission | None:
        """Return the submission that this `request_id` has made before, if any."""
        async with self._lock:  # The first call may be between its write and its update of memory.
            return await self._earlier(bot, request_id)

    async def submit(self, bot: str, digest: str, archive: Path, request_id: str) -> Submission:
        """Store an archive as the bot's next submission, and return that as pending.

        A repeated `request_id` returns the submission that it made before.
        """
        async with self._lock:
            if earlier := await self._earlier(bot, request_id):
                return earlier
            with await asyncio.to_thread(archive.open, "rb") as file:
                new = self._next(bot, SUBMITTED + digest[:10], digest, file.seek(0, 2), PENDING)
                self._check_fits(new)
                if digest not in _sizes(self._all()):
                    file.seek(0)
                    await stored.write_archive(self._db, digest, file)
            retry = requests.remember_commands(f"submit {bot}", request_id, b"%d" % new.number)
            await self._save([new], retry)
        log.info("Version submitted", extra={"bot": bot, "version": new.version})
        return new

    async def record_verdict(
        self,
        bot: str,
        number: int,
        passed: bool,
        report: str,
        tools: Sequence[str] = (),
        failed_turn: FailedTurn | None = None,
    ) -> None:
        """Store the outcome of a submission's trial, unless it has one already."""
        async with self._lock:
            if (old := self.get(bot, number)).state == PENDING:
                new = _changed(old, state=PASSED if passed else FAILED)
                new.MergeFrom(Submission(tools=tools, failed_turn=failed_turn))
                await self._save([new], (), report)
                metrics.TRIALS.labels("passed" if passed else "failed").inc()
                log.info("Trial over", extra={"bot": bot, "version": old.version, "passed": passed})

    async def use(self, bot: str, version: str) -> Submission:
        """Make an earlier version current again, and return the submission that says so.

        An empty version means that the bot plays from outside again.
        """
        async with self._lock:
            self.check_room(bot)
            old = self.require(bot, version) if version else Submission()
            if version and old.state != PASSED:
                raise WrongState(f"Version {version} has not passed its trial.")
            new = self._next(bot, version, old.digest, old.size, PASSED)
            new.reused = True
            new.tools.extend(old.tools)
            await self._save([new])
        return new

    @asynccontextmanager
    async def handing_over(self, bots: Iterable[str]) -> AsyncIterator[list[Command]]:
        """Yield the writes that part these bots from their code so far. The block must run them."""
        async with self._lock:
            hosted = [bot for bot in bots if bot in self.submissions]
            marks = [_changed(self._next(bot, "", "", 0, PASSED), handover=True) for bot in hosted]
            yield [write for mark in marks for write in stored.save_commands(mark)]
            for mark in marks:
                self._remember(mark)
                self.on_change(mark.bot)

    def since_handover(self, bot: str) -> list[Submission]:
        """Return the submissions of the bot's present authors, oldest first."""
        theirs = self.submissions.get(bot, [])
        return theirs[max((each.number for each in theirs if each.handover), default=0) :]

    async def delete(self, bot: str, version: str) -> None:
        """Delete a version's code, unless the version is current or on trial."""
        async with self._lock:
            digest = self.require(bot, version).digest
            same = [
                submission for submission in self.submissions[bot] if submission.version == version
            ]
            if version == self.current(bot) or any(s.state == PENDING for s in same):
                raise WrongState(f"{version} is {bot}'s current version, or is on trial.")
            shared = digest in _sizes(s for s in self._all() if s.bot != bot)
            drop = [] if shared else stored.delete_commands(digest)
            await self._save([_changed(s, deleted=True) for s in same], drop)
        log.info("Version deleted", extra={"bot": bot, "version": version})

    async def _earlier(self, bot: str, request_id: str) -> Submission | None:
        number = await requests.answer(self._db, f"submit {bot}", request_id)
        return self.get(bot, int(number)) if number else None

    def _next(self, bot: str, version: str, digest: str, size: int, state: int) -> Submission:
        new = Submission(bot=bot, number=len(self.submissions.get(bot, ())) + 1, size=size)
        new.create_time.GetCurrentTime()
        return _changed(new, version=version, digest=digest, state=state)

    def _check_fits(self, new: Submission) -> None:
        self.check_room(new.bot)
        theirs, settings = self.submissions.get(new.bot, []), self._settings
        if any(s.version == new.version and s.digest != new.digest for s in theirs):
            raise Invalid(f"Other code already has the label {new.version}. Change any one byte.")
        if sum(_sizes([*theirs, new]).values()) > settings.bot_quota_mb * 2**20:
            raise OverLimit(
                f"A bot's stored versions may take {settings.bot_quota_mb} MB. "
                f"Make room with `arena bot delete-version {new.bot} VERSION`."
            )
        if sum(_sizes([*self._all(), new]).values()) > settings.code_quota_mb * 2**20:
            raise OverLimit(
                f"The arena's {settings.code_quota_mb} MB for code are used up. "
                "The organiser can delete versions or raise --code-quota-mb."
            )

    def _all(self) -> Iterator[Submission]:
        return (submission for theirs in self.submissions.values() for submission in theirs)

    async def _save(
        self, changed: Sequence[Submission], extra_writes: Sequence[Command] = (), report: str = ""
    ) -> None:
        writes = [write for each in changed for write in stored.save_commands(each, report)]
        await self._db.write_all([*writes, *extra_writes])
        for submission in changed:
            self._remember(submission)
        self.on_change(changed[0].bot)

    def _remember(self, new: Submission) -> None:
        theirs = self.submissions.setdefault(new.bot, [])
        for old in theirs[new.number - 1 : new.number]:
            if old.state == PENDING:
                self.pending.remove(old)
        theirs[new.number - 1 : new.number] = [new]
        if new.state == PENDING:
            self.pending.append(new)


def _submitted_at(submission: Submission) -> int:
    return submission.create_time.ToNanoseconds()


def _sizes(some: Iterable[Submission]) -> dict[str, int]:
    """Return the size of each archive that these submissions keep, by digest."""
    return {each.digest: each.size for each in some if not each.deleted}


def _changed(old: Submission, **fields: object) -> Submission:
    new = Submission.FromString(old.SerializeToString())
    for name, value in fields.items():
        setattr(new, name, value)
    return new
