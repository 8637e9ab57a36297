"""Stored submissions, and the archives of their code."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import IO

from arena.common.errors import NotFound
from arena.store import keys
from arena.store.database import Command, Database
from arena.v1.submissions_pb2 import SUBMISSION_STATE_FAILED, SUBMISSION_STATE_PENDING, Submission

_PIECE = 256 * 1024
_UNCLAIMED_SECONDS = 3600


def has_code(submission: Submission) -> bool:
    """Return whether the submission's archive is stored."""
    return bool(submission.digest) and (submission.kept_for_grading or not submission.deleted)


async def load(db: Database) -> list[Submission]:
    """Return every bot's submissions in order of number, without the reports of their trials.

    One whose archive is gone is returned as deleted, and as failed if it was pending. Version 0.1
    could leave such ones behind.
    """
    found = list(map(Submission.FromString, await db.read("HVALS", keys.SUBMISSIONS)))
    kept = list(filter(has_code, found))
    archives = await db.read_all([("LLEN", keys.archive(each.digest)) for each in kept])
    for submission, pieces in zip(kept, archives, strict=True):
        if not pieces:
            submission.deleted, submission.kept_for_grading = True, False
            if submission.state == SUBMISSION_STATE_PENDING:
                submission.state = SUBMISSION_STATE_FAILED
    return sorted(found, key=lambda submission: submission.number)


async def report(db: Database, submission: Submission) -> str:
    """Return the report of a submission's trial, or "" if it has none."""
    return str((await db.read("HGET", keys.REPORTS, _field(submission)) or b"").decode())


def save_commands(submission: Submission, report: str = "") -> list[Command]:
    """Return the writes that store a submission and stop its archive from expiring."""
    field = _field(submission)
    commands: list[Command] = [("HSET", keys.SUBMISSIONS, field, submission.SerializeToString())]
    if report:
        commands.append(("HSET", keys.REPORTS, field, report))
    if has_code(submission):
        commands.append(("PERSIST", keys.archive(submission.digest)))
    return commands


def delete_commands(digest: str) -> list[Command]:
    """Return the writes that delete the archive with this digest."""
    return [("UNLINK", keys.archive(digest))]


async def delete_all(db: Database, bot: str) -> None:
    """Delete all of a bot's submissions, and their code unless another bot has the same."""
    everyones = await load(db)
    theirs = [each for each in everyones if each.bot == bot]
    shared = {each.digest for each in everyones if each.bot != bot and has_code(each)}
    writes: list[Command] = []
    for each in theirs:
        writes += [("HDEL", key, _field(each)) for key in (keys.SUBMISSIONS, keys.REPORTS)]
        writes += [] if each.digest in shared else delete_commands(each.digest)
    await db.write_all(writes)


def append_commands(
    digest: str, pieces_before: int, piece: bytes
) -> tuple[list[Command], list[Command]]:
    """Return the writes that add a piece to an archive, and the condition for a safe repeat.

    An archive expires unless a submission comes to name it.
    """
    key = keys.archive(digest)
    writes: list[Command] = [("RPUSH", key, piece), ("EXPIRE", key, _UNCLAIMED_SECONDS)]
    return writes, [("LLEN", key, pieces_before)]


async def write_archive(db: Database, digest: str, file: IO[bytes]) -> None:
    """Store a file as an archive, in small pieces so that no result waits long behind it."""
    await db.write_all(delete_commands(digest))
    written = 0
    while piece := await asyncio.to_thread(file.read, _PIECE):
        await db.write_all(*append_commands(digest, written, piece))
        written += 1


async def read_archive(db: Database, digest: str) -> AsyncIterator[bytes]:
    """Yield the pieces of an archive in order. Raises NotFound if it has been deleted."""
    key = keys.archive(digest)
    for number in range(await db.read("LLEN", key) or 1):
        if not (piece := await db.read("LINDEX", key, number)):
            raise NotFound("That version's code has been deleted.")
        yield piece


async def pinned_in(db: Database, bot: str, version: str, ids: Sequence[int]) -> list[int]:
    """Return the ids, out of `ids`, of the tournaments in which the bot played as this version."""
    entrants = bot, f"{bot}@{version}"
    pins = await db.read_all(
        [("HMGET", keys.tournament_versions(str(id)), *entrants) for id in ids]
    )
    return [id for id, found in zip(ids, pins, strict=True) if version.encode() in found]


def _field(submission: Submission) -> str:
    return f"{submission.bot} {submission.number}"
