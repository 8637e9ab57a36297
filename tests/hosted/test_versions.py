"""The server's copy of the submissions, on a real Redis."""

import asyncio
import io

from arena.common.settings import Settings
from arena.hosted.versions import HostedVersions
from arena.store import submissions as stored
from arena.store.database import Database
from arena.store.lease import Lease
from arena.v1.submissions_pb2 import SUBMISSION_STATE_PASSED, Submission


def with_versions(redis, test):
    async def main():
        db = Database(redis.url)
        assert await Lease(db, "here").acquire()
        try:
            await test(db, HostedVersions(db, Settings()))
        finally:
            await db.close()

    asyncio.run(main())


def test_a_version_that_was_chosen_after_its_code_was_deleted_is_not_current(outside_redis):
    async def test(db, versions):
        for number, version in enumerate(["kept", "gone"], 1):
            submission = Submission(bot="ada", number=number, version=version, deleted=number == 2)
            submission.digest = str(number) * 64
            submission.state = SUBMISSION_STATE_PASSED
            await db.write_all(stored.save_commands(submission))
        await stored.write_archive(db, "1" * 64, io.BytesIO(b"code"))
        await versions.load()
        assert versions.current("ada") == ""
        await versions.use("ada", "kept")
        assert versions.current("ada") == "kept"

    with_versions(outside_redis, test)


def test_a_request_id_leads_to_the_submission_that_it_made(outside_redis, tmp_path):
    async def test(_, versions):
        assert await versions.earlier("ada", "first") is None
        made = await versions.submit("ada", "a" * 64, archive, "first")
        assert await versions.earlier("ada", "first") == made
        assert await versions.submit("ada", "b" * 64, archive, "first") == made
        assert await versions.earlier("bob", "first") is None

    (archive := tmp_path / "archive").write_bytes(b"code")
    with_versions(outside_redis, test)
