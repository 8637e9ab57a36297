"""SubmissionService."""

import asyncio
import tempfile
from pathlib import Path
from typing import IO

from arena.api import paging
from arena.api.auth import SUBMISSIONS_AN_HOUR, Access, Call
from arena.api.service import Service
from arena.common.errors import (
    ArenaError,
    Denied,
    Invalid,
    OverLimit,
    TimedOut,
    TooFast,
    WrongState,
)
from arena.programs import uploads
from arena.store import game_logs, submissions, tournaments
from arena.store.bots import ADMIN
from arena.system.offload import offload
from arena.v1 import submissions_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["SubmissionService"])

_UPLOAD_SECONDS = 1800


@service.rpc("Submit", Access.OWNER)
async def submit(call: Call) -> pb.SubmitResponse:
    first, gate = await call.read(pb.SubmitRequest) or pb.SubmitRequest(), call.gate
    bot = _own(call, first.bot)
    if call.term.registry.bots[bot].house:
        raise Denied("A house bot's code is the arena's own.")
    call.term.runner_pool.check_able()
    call.term.hosted_versions.check_room(bot)
    if bot in gate.uploading:
        raise TooFast(f"Another upload for {bot} is under way. Let it end first.")
    _take_allowance(call, bot)
    gate.uploading.add(bot)
    try:
        with tempfile.TemporaryDirectory(dir=gate.spool, ignore_cleanup_errors=True) as folder:
            upload, archive = Path(folder, "upload"), Path(folder, "archive")
            with await asyncio.to_thread(upload.open, "wb") as file:
                await _receive(call, first, file)
            async with gate.unpackers:
                digest = await offload(uploads.take_in, upload, first.file_name, archive)
            if isinstance(digest, ArenaError):
                raise digest
            call.check_token()
            made = await call.term.hosted_versions.submit(bot, digest, archive, first.request_id)
    except OSError as error:
        raise ArenaError(
            f"The server could not keep the upload: {error.strerror or error}."
        ) from None
    finally:
        gate.uploading.discard(bot)
    return pb.SubmitResponse(submission=await _whole(call, made))


@service.rpc("GetSubmission", Access.OWNER)
async def get(call: Call, request: pb.GetSubmissionRequest) -> pb.GetSubmissionResponse:
    found = call.term.hosted_versions.get(_own(call, request.bot), request.number)
    return pb.GetSubmissionResponse(submission=await _whole(call, found))


@service.rpc("ListSubmissions", Access.OWNER)
async def list_(call: Call, request: pb.ListSubmissionsRequest) -> pb.ListSubmissionsResponse:
    theirs = call.term.hosted_versions.of.get(_own(call, request.bot), [])
    page = paging.page(request, len(theirs), backwards=True)
    return pb.ListSubmissionsResponse(
        submissions=reversed(theirs[page.start : page.stop]), next_page_token=page.next_token
    )


@service.rpc("UseVersion", Access.OWNER)
async def use(call: Call, request: pb.UseVersionRequest) -> pb.UseVersionResponse:
    _take_allowance(call, bot := _own(call, request.bot))
    return pb.UseVersionResponse(
        submission=await call.term.hosted_versions.use(bot, request.version)
    )


@service.rpc("DeleteVersion", Access.OWNER)
async def delete(call: Call, request: pb.DeleteVersionRequest) -> pb.DeleteVersionResponse:
    bot, version, db = _own(call, request.bot), request.version, call.term.db
    call.term.hosted_versions.require(bot, version)
    call.charge(20)
    everyone = range(1, await tournaments.count(db) + 1)
    played = await submissions.pinned_in(db, bot, version, everyone)
    for tournament in await tournaments.running(db):
        running = call.term.scheduler.tournaments.get(tournament.id)
        entry = running.hosted(bot) if running and bot in tournament.bots else None
        if int(tournament.id) in played or (entry and entry.version == version):
            raise WrongState(f"{version} is playing in tournament {tournament.id}.")
    for tournament in await tournaments.several(db, played):
        if tournament.hosted_only and call.caller != ADMIN:
            raise Denied(
                f"{version} played in the hosted-only tournament {tournament.id}, "
                "so only the organiser can delete it."
            )
    await call.term.hosted_versions.delete(bot, version)
    return pb.DeleteVersionResponse()


@service.rpc("DownloadVersion", Access.OWNER)
async def download(call: Call, request: pb.DownloadVersionRequest) -> None:
    found = call.term.hosted_versions.require(_own(call, request.bot), request.version)
    call.charge(min(100, found.size // 2**20))
    async for piece in submissions.read_archive(call.term.db, found.digest):
        await call.context.write(pb.DownloadVersionResponse(data=piece))


@service.rpc("ListLogs", Access.OWNER)
async def list_logs(call: Call, request: pb.ListLogsRequest) -> pb.ListLogsResponse:
    bot, db = _own(call, request.bot), call.term.db
    call.charge(paging.size(request) // 10)
    ids = [request.game_id] if request.game_id else await game_logs.games(db, bot)
    page = paging.page(request, len(ids), backwards=True)
    found = await game_logs.several(db, bot, ids[page.start : page.stop][::-1])
    return pb.ListLogsResponse(logs=found, next_page_token=page.next_token)


def _own(call: Call, name: str) -> str:
    call.act_for(bot := call.term.registry.get(name).name)
    return bot


def _take_allowance(call: Call, bot: str) -> None:
    if call.caller != ADMIN and not call.gate.submissions.take(bot):
        raise OverLimit(f"A bot may submit {SUBMISSIONS_AN_HOUR} times an hour. Try again later.")


async def _receive(call: Call, first: pb.SubmitRequest, file: IO[bytes]) -> None:
    most, size = call.gate.settings.max_upload_mb, 0
    request: pb.SubmitRequest | None = first
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            while request:
                size += len(request.data)
                if max(size, first.size) > most * 2**20:
                    raise OverLimit(f"An upload may have {most} MB. Leave out what is not needed.")
                await asyncio.to_thread(file.write, request.data)
                request = await call.read(pb.SubmitRequest)
    except TimeoutError:
        raise TimedOut(f"An upload may take {_UPLOAD_SECONDS // 60} minutes.") from None
    if first.size and size != first.size:
        raise Invalid(f"The upload had {size:,} of its {first.size:,} bytes. Submit it again.")


async def _whole(call: Call, submission: pb.Submission) -> pb.Submission:
    pending = submission.state == pb.SUBMISSION_STATE_PENDING
    whole = pb.Submission(
        report=call.term.runner_pool.delay(submission)
        if pending
        else await submissions.report(call.term.db, submission)
    )
    whole.MergeFrom(submission)
    return whole
