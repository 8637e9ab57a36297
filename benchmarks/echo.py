"""What gRPC alone costs: a bare grpc.aio stream server that answers 20 raw bytes with 150."""

import asyncio
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from typing import Any

import grpc
import uvloop

from benchmarks.comparing import Case, Run
from benchmarks.revision import Revision
from tests.rig import free_port, module

_SECONDS = 3


def round_trips(streams: int, revision: Revision, folder: Path) -> Run:
    """Return the round trips a second between two processes, which no revision's code affects."""
    address = f"127.0.0.1:{free_port()}"
    with module("benchmarks.echo", address) as server:
        try:
            with module(
                "benchmarks.echo", address, str(streams), str(_SECONDS), stdout=subprocess.PIPE
            ) as client:
                return Run(float(client.communicate()[0]))
        finally:
            server.kill()


CASES = {
    "echo": Case("Bare gRPC, 64 streams of one connection", "trips/s", partial(round_trips, 64)),
    "echo-single": Case("Bare gRPC, one stream", "trips/s", partial(round_trips, 1)),
}


async def _serve(address: str) -> None:
    async def echo(_: AsyncIterator[bytes], context: Any) -> None:
        while isinstance(await context.read(), bytes):
            await context.write(bytes(150))

    methods: Any = {"Echo": grpc.stream_stream_rpc_method_handler(echo)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("Bare", methods)])
    server.add_insecure_port(address)
    await server.start()
    await server.wait_for_termination()


async def _call(address: str, streams: int, seconds: float) -> None:
    trips, running = 0, True

    async def converse(channel: Any) -> None:
        nonlocal trips
        stream = channel.stream_stream("/Bare/Echo")(wait_for_ready=True)
        while running:
            await stream.write(bytes(20))
            await stream.read()
            trips += 1
        stream.cancel()

    async with grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        await channel.channel_ready()
        conversations = asyncio.gather(*(converse(channel) for _ in range(streams)))
        await asyncio.sleep(0.5)
        trips, started = 0, time.monotonic()
        await asyncio.sleep(seconds)
        print(trips / (time.monotonic() - started))
        running = False
        await conversations


if __name__ == "__main__":
    match sys.argv[1:]:
        case [address]:
            uvloop.run(_serve(address))
        case [address, streams, seconds]:
            uvloop.run(_call(address, int(streams), float(seconds)))
