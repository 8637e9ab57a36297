"""RunnerService."""

import asyncio
from contextlib import suppress

import grpc

from arena.api import paging
from arena.api.auth import Access, Call
from arena.api.service import Service, keep
from arena.common.errors import ArenaError, Invalid, Unauthenticated, Unavailable
from arena.hosted.jobs import Runner
from arena.store import submissions
from arena.store.bots import RUNNER
from arena.v1 import runners_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["RunnerService"])


@service.rpc("Work", Access.RUNNER)
async def work(call: Call) -> None:
    first, runner_pool = await call.read(pb.WorkRequest), call.term.runner_pool
    if not (first and first.HasField("hello")):
        raise Invalid("The first frame on a stream must hold a hello.")
    call.check_token()
    if call.term.closed:
        raise Unavailable("The server is stopping. Connect again.")
    runner = runner_pool.join(first.hello, str(call.token))
    keep(asyncio.create_task(_read(call, runner)))
    try:
        while not isinstance(order := await runner.orders.get(), ArenaError):
            await call.context.write(order)
        raise order
    finally:
        runner_pool.drop(runner, Unavailable("The stream ended."))


@service.rpc("FetchCode", Access.RUNNER)
async def fetch_code(call: Call, request: pb.FetchCodeRequest) -> None:
    async for piece in submissions.read_archive(call.term.db, request.digest):
        await call.context.write(pb.FetchCodeResponse(data=piece))


@service.rpc("ListRunners", Access.ADMIN)
async def list_runners(call: Call, request: pb.ListRunnersRequest) -> pb.ListRunnersResponse:
    runners = call.term.runner_pool.runners
    page = paging.page(request, len(runners))
    response = pb.ListRunnersResponse(next_page_token=page.next_token)
    for runner in runners[page.start : page.stop]:
        response.runners.append(runner.about)
        response.runners[-1].jobs = len(runner.jobs)
    return response


@service.rpc("RotateRunnerToken", Access.ADMIN)
async def rotate(call: Call, request: pb.RotateRunnerTokenRequest) -> pb.RotateRunnerTokenResponse:
    registry, runner_pool = call.term.registry, call.term.runner_pool
    token = await registry.rotate(RUNNER)
    for runner in list(runner_pool.runners):
        if not registry.owner(runner.token):
            runner_pool.drop(runner, Unauthenticated("The token was rotated. Use the new one."))
    return pb.RotateRunnerTokenResponse(token=token)


async def _read(call: Call, runner: Runner) -> None:
    runner_pool = call.term.runner_pool
    try:
        with suppress(grpc.aio.BaseError):
            while (frame := await call.read(pb.WorkRequest)) and runner in runner_pool.runners:
                runner_pool.hear(runner, frame)
    finally:
        runner_pool.drop(runner, Unavailable("The stream ended."))
