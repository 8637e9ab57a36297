"""RunnerService: the stream on which a runner gets its jobs, and the list of runners."""

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.common.errors import ArenaError, Invalid
from arena.common.streams import read_message, start_reader
from arena.hosted.jobs import Runner
from arena.v1 import runners_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["RunnerService"])


@service.rpc("Work", Access.RUNNER)
async def work(call: Call) -> None:
    """Carry frames between the stream and its runner's record until either ends."""
    first = await read_message(call.context, pb.WorkRequest)
    if not (first and first.HasField("hello")):
        raise Invalid("The first frame on a stream must hold a hello.")
    runner = call.usecases.runners.connect(call.caller, first.hello, first.cached_digests)
    start_reader(_read(call, runner))
    try:
        while not isinstance(frame := await runner.outgoing.get(), ArenaError):
            await call.context.write(frame)
        raise frame
    finally:
        call.usecases.runners.disconnect(runner)


@service.rpc("FetchCode", Access.RUNNER)
async def fetch_code(call: Call, request: pb.FetchCodeRequest) -> None:
    """Stream a version's archive to a runner."""
    async for piece in call.usecases.runners.fetch_code(request.digest):
        await call.context.write(pb.FetchCodeResponse(data=piece))


@service.rpc("ListRunners", Access.STAFF)
async def list_runners(call: Call, request: pb.ListRunnersRequest) -> pb.ListRunnersResponse:
    """Return a page of the connected runners, and with the first page their queue."""
    page = call.usecases.runners.page(request)
    queue = [] if request.page_token else call.usecases.runners.queue()
    return pb.ListRunnersResponse(runners=page.items, next_page_token=page.next_token, queue=queue)


@service.rpc("RotateRunnerToken", Access.ADMIN)
async def rotate_runner_token(
    call: Call, request: pb.RotateRunnerTokenRequest
) -> pb.RotateRunnerTokenResponse:
    """Replace the runners' token."""
    return pb.RotateRunnerTokenResponse(token=await call.usecases.runners.rotate_token())


async def _read(call: Call, runner: Runner) -> None:
    try:
        while frame := await read_message(call.context, pb.WorkRequest):
            if not call.usecases.runners.receive(runner, frame):
                break
    finally:
        call.usecases.runners.disconnect(runner)
