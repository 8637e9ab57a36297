"""A runner whose server is replaced by what a proxy shows of one that has gone."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import grpc
import pytest

from arena.common.errors import ArenaError
from arena.runner import process, server_connection
from arena.v1 import runners_pb2 as pb
from arena.v1.runners_pb2_grpc import RunnerServiceServicer, add_RunnerServiceServicer_to_server
from fishbot.channel import Target


async def welcome(context):
    await context.write(pb.WorkResponse())


async def fall_silent(context):
    await welcome(context)
    while not (await context.read()).ping:
        pass
    await context.write(pb.WorkResponse())
    await asyncio.Future()


async def ignore_pings(context):
    await welcome(context)
    for _ in range(30):
        await context.read()
    await context.abort(grpc.StatusCode.UNAUTHENTICATED, "still connected")


def refuse(code, details):
    return lambda context: context.abort(grpc.StatusCode[code], details)


@asynccontextmanager
async def serving(steps):
    class Service(RunnerServiceServicer):
        async def Work(self, _, context):
            await context.read()
            await next(steps)(context)

    server = grpc.aio.server()
    add_RunnerServiceServicer_to_server(Service(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        yield Target(f"127.0.0.1:{port}")
    finally:
        await server.stop(None)


NOT_FOUND = refuse("UNIMPLEMENTED", "404")
FORBIDDEN = refuse("PERMISSION_DENIED", "Received http2 header with status: 403")
ROTATED = refuse("UNAUTHENTICATED", "rotated")


@pytest.mark.parametrize(
    ("steps", "last_heard"),
    [
        ([NOT_FOUND, ROTATED], "404"),
        ([welcome, NOT_FOUND, NOT_FOUND, FORBIDDEN, ROTATED], "rotated"),
        ([fall_silent, ROTATED], "rotated"),
        ([ignore_pings, ROTATED], "still connected"),
    ],
    ids=["never welcomed", "a proxy's errors", "a silent server", "an older server"],
)
def test_a_runner_gives_up_only_when_the_arena_refuses_it(monkeypatch, steps, last_heard):
    async def main():
        async with serving(iter(steps)) as target, asyncio.timeout(30):
            connection = SimpleNamespace(token="token", target=lambda: target)
            warm_bots, packages = SimpleNamespace(cached_digests=list), SimpleNamespace(versions={})
            await process._stay_connected(connection, pb.Runner(), warm_bots, packages, [])

    monkeypatch.setattr(server_connection, "_HEARTBEAT", 0.01)
    with pytest.raises(ArenaError, match=last_heard):
        asyncio.run(main())
