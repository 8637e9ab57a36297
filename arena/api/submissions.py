"""SubmissionService: a hosted bot's uploads, versions and logs."""

from collections.abc import AsyncIterator

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.common.streams import read_message
from arena.hosted.upload_spool import Upload
from arena.v1 import submissions_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["SubmissionService"])


@service.rpc("Submit", Access.OWNER)
async def submit(call: Call) -> pb.SubmitResponse:
    """Take a streamed upload, whose first message says what it is."""
    first = await read_message(call.context, pb.SubmitRequest) or pb.SubmitRequest()

    async def pieces() -> AsyncIterator[bytes]:
        yield first.data
        while request := await read_message(call.context, pb.SubmitRequest):
            yield request.data

    upload = Upload(first.file_name, first.size, pieces())
    made = await call.usecases.submissions.submit(call.caller, first.bot, upload, first.request_id)
    return pb.SubmitResponse(submission=made)


@service.rpc("GetSubmission", Access.OWNER)
async def get_submission(call: Call, request: pb.GetSubmissionRequest) -> pb.GetSubmissionResponse:
    """Return one submission with its report."""
    found = await call.usecases.submissions.get(call.caller, request.bot, request.number)
    return pb.GetSubmissionResponse(submission=found)


@service.rpc("ListSubmissions", Access.OWNER)
async def list_submissions(
    call: Call, request: pb.ListSubmissionsRequest
) -> pb.ListSubmissionsResponse:
    """Return a page of a bot's submissions."""
    page = call.usecases.submissions.page(call.caller, request.bot, request)
    return pb.ListSubmissionsResponse(submissions=page.items, next_page_token=page.next_token)


@service.rpc("UseVersion", Access.OWNER)
async def use_version(call: Call, request: pb.UseVersionRequest) -> pb.UseVersionResponse:
    """Make an earlier version current."""
    made = await call.usecases.submissions.use_version(call.caller, request.bot, request.version)
    return pb.UseVersionResponse(submission=made)


@service.rpc("DeleteVersion", Access.OWNER)
async def delete_version(call: Call, request: pb.DeleteVersionRequest) -> pb.DeleteVersionResponse:
    """Delete a version's code."""
    await call.usecases.submissions.delete_version(call.caller, request.bot, request.version)
    return pb.DeleteVersionResponse()


@service.rpc("DownloadVersion", Access.OWNER)
async def download_version(call: Call, request: pb.DownloadVersionRequest) -> None:
    """Stream a version's archive."""
    async for piece in call.usecases.submissions.download(
        call.caller, request.bot, request.version
    ):
        await call.context.write(pb.DownloadVersionResponse(data=piece))


@service.rpc("ListLogs", Access.OWNER)
async def list_logs(call: Call, request: pb.ListLogsRequest) -> pb.ListLogsResponse:
    """Return a page of what a bot printed in its games."""
    page = await call.usecases.submissions.logs(call.caller, request.bot, request.game_id, request)
    return pb.ListLogsResponse(logs=page.items, next_page_token=page.next_token)


@service.rpc("GetSoftware", Access.READER)
async def get_software(call: Call, request: pb.GetSoftwareRequest) -> pb.GetSoftwareResponse:
    """Return the Python packages and the toolchains that submitted bots can use."""
    return call.usecases.runners.software()
