"""Every bot's submissions, and the version that follows from them at any moment.

A bot's submissions only grow, and each has one verdict for good. So what was current at a deadline
never changes, even if its trial ended after the deadline.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from google.protobuf.timestamp_pb2 import Timestamp

from arena.common import metrics
from arena.common.errors import Invalid, NotFound, OverLimit, WrongState
from arena.common.profiles import SUBMITTED
from arena.common.settings import Settings
from arena.hosted import quotas
from arena.store import requests
from arena.store import submissions as stored
from arena.store.database import Command, Database
from arena.v1.submissions_pb2 import SUBMISSION_STATE_FAILED as FAILED
from arena.v1.submissions_pb2 import SUBMISSION_STATE_PASSED as PASSED
from arena.v1.submissions_pb2 import SUBMISSION_STATE_PENDING as PENDING
from arena.v1.submissions_pb2 import Submission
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

    def find(self, bot: str, version: str, or_kept: bool = True) -> Submission | None:
        """Return a submission of that version that has its code, preferring a passed one.

        One that is deleted, and kept only for grading, counts if `or_kept` is true.
        """
        same = (s for s in self.submissions.get(bot, ()) if s.version == version)
        usable = (s for s in same if stored.has_code(s) and (or_kept or not s.deleted))
        return max(usable, key=lambda s: s.state == PASSED, default=None)

    def require(self, bot: str, version: str, or_kept: bool = False) -> Submission:
        """Return what `find` does, and raise NotFound in place of None."""
        if not (found := self.find(bot, version, or_kept)):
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
                    return self.find(bot, before, or_kept=False)
                before = submission.version
        return None

    def digests(self) -> set[str]:
        """Return the digests of all stored code."""
        return {each.digest for each in self._all() if stored.has_code(each)}

    def count_hosted(self) -> int:
        """Return how many bots have a current version."""
        return sum(bool(self.current(bot)) for bot in list(self.submissions))

    def entry(self, bot: str, tournament: Tournament) -> Submission | None:
        """Return the submission with which the bot enters that tournament, if any.

        The result is a pending submission while its trial has yet to decide which one enters.
        """
        fixed, start = tournament.HasField("versions_as_of"), tournament.create_time.ToNanoseconds()
        cutoff = min(start, deadline_of(bot, tournament).ToNanoseconds())
        for submission in reversed(self.submissions.get(bot, ())):
            in_time = _submitted_at(submission) <= cutoff
            if submission.handover and _submitted_at(submission) <= start:
                break  # what came before is the work of other authors
            if submission.state == PENDING and in_time:
                return submission
            if submission.state == PASSED and (in_time or not fixed):
                return submission if stored.has_code(submission) else None
        return None

    async def settle(self) -> None:
        """Return once every submission that already has its time is known here."""
        async with self._lock:
            return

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

    async def submit(
        self, bot: str, digest: str, archive: Path, request_id: str, needs: Submission | None = None
    ) -> Submission:
        """Store an archive as the bot's next submission, and return that as pending.

        `needs` holds the fields that were read from the archive's files.
        A repeated `request_id` returns the submission that it made before.
        """
        async with self._lock:
            if earlier := await self._earlier(bot, request_id):
                return earlier
            with await asyncio.to_thread(archive.open, "rb") as file:
                new = self._next(bot, SUBMITTED + digest[:10], digest, file.seek(0, 2), PENDING)
                new.MergeFrom(needs or Submission())
                await self._make_room(new)
                if not any(s.digest == digest and stored.has_code(s) for s in self._all()):
                    file.seek(0)
                    await stored.write_archive(self._db, digest, file)
            retry = requests.remember_commands(f"submit {bot}", request_id, b"%d" % new.number)
            await self._save([new], retry)
        log.info("Version submitted", extra={"bot": bot, "version": new.version})
        return new

    async def record_verdict(
        self, bot: str, number: int, passed: bool, report: str, findings: Submission | None = None
    ) -> None:
        """Store the outcome of a submission's trial, unless it has one already.

        `findings` holds the fields that the trial has found out.
        """
        async with self._lock:
            if (old := self.get(bot, number)).state == PENDING:
                new = _changed(old, state=PASSED if passed else FAILED)
                del new.requirements[:], new.imports[:]
                new.MergeFrom(findings or Submission())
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
            new.MergeFrom(Submission(tools=old.tools, packages=old.packages))
            new.player_counts.extend(old.player_counts)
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

    async def delete(self, bot: str, version: str, keep_code: bool = False) -> None:
        """Delete a version, unless it is current or on trial.

        With `keep_code`, one that has passed can still be graded until its room is needed.
        """
        async with self._lock:
            self.require(bot, version, or_kept=not keep_code)
            same = [s for s in self.submissions[bot] if s.version == version and stored.has_code(s)]
            if version == self.current(bot) or any(s.state == PENDING for s in same):
                raise WrongState(f"{version} is {bot}'s current version, or is on trial.")
            await self._delete(same, keep_code)
        log.info("Version deleted", extra={"bot": bot, "version": version})

    async def _delete(self, same: Sequence[Submission], keep_code: bool) -> None:
        """Delete submissions that have one archive, and the archive if nothing else needs it."""
        gone = [
            _changed(s, deleted=True, kept_for_grading=keep_code and s.state == PASSED)
            for s in same
        ]
        others = (s for s in self._all() if s.digest == same[0].digest and s not in same)
        needed = any(map(stored.has_code, (*gone, *others)))
        await self._save(gone, [] if needed else stored.delete_commands(same[0].digest))

    async def _make_room(self, new: Submission) -> None:
        """Drop kept code until the new submission fits. Raises an ArenaError if it cannot."""
        self.check_room(new.bot)
        theirs = self.submissions.get(new.bot, [])
        if any(s.version == new.version and s.digest != new.digest for s in theirs):
            raise Invalid(f"Other code already has the label {new.version}. Change any one byte.")
        quotas.check_fits(new, self._all(), self._settings)
        while kept := quotas.next_to_drop(new, self._all(), self._settings):
            await self._delete([kept], keep_code=False)

    async def _earlier(self, bot: str, request_id: str) -> Submission | None:
        number = await requests.answer(self._db, f"submit {bot}", request_id)
        return self.get(bot, int(number)) if number else None

    def _next(self, bot: str, version: str, digest: str, size: int, state: int) -> Submission:
        new = Submission(bot=bot, number=len(self.submissions.get(bot, ())) + 1, size=size)
        new.create_time.GetCurrentTime()
        return _changed(new, version=version, digest=digest, state=state)

    def _all(self) -> list[Submission]:
        return [submission for theirs in self.submissions.values() for submission in theirs]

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


def deadline_of(bot: str, tournament: Tournament) -> Timestamp:
    """Return the time by which a bot's version had to be submitted for the tournament."""
    if bot in tournament.grading.extensions:
        return tournament.grading.extensions[bot]
    fixed = tournament.HasField("versions_as_of")
    return tournament.versions_as_of if fixed else tournament.create_time


def plays_at(submission: Submission | None, table_size: int) -> bool:
    """Return whether nothing in the submission, if there is one, rules out that table size."""
    return not submission or table_size in (submission.player_counts or [table_size])


def _submitted_at(submission: Submission) -> int:
    return submission.create_time.ToNanoseconds()


def _changed(old: Submission, **fields: object) -> Submission:
    new = Submission.FromString(old.SerializeToString())
    for name, value in fields.items():
        setattr(new, name, value)
    return new
