"""The empty frames by which an idle bot learns that a proxy has lost its stream."""

import asyncio
from contextlib import suppress

import grpc

import fishbot
from arena.v1 import referee_pb2 as pb
from arena.v1.referee_pb2_grpc import RefereeServiceServicer, add_RefereeServiceServicer_to_server
from fishbot import streams


class CountingReferee(RefereeServiceServicer):
    def __init__(self, headers):
        self.headers, self.has_one = headers, asyncio.Event()
        self.empty_frames, self.has_twenty = 0, asyncio.Event()

    async def Play(self, frames, context):
        await context.send_initial_metadata(self.headers)
        yield pb.PlayResponse(welcome=pb.Welcome(bot="ada"))
        async for frame in frames:
            self.empty_frames += frame == pb.PlayRequest()
            if self.empty_frames:
                self.has_one.set()
            if self.empty_frames == 20:
                self.has_twenty.set()


def test_empty_frames_go_through_a_proxy_but_hardly_to_the_arena_itself(
    monkeypatch, tmp_path_factory
):
    monkeypatch.setattr(streams, "_HEARTBEAT", 0.01)
    socket = f"unix:{tmp_path_factory.mktemp('s')}/s"

    async def idle_bot(address, *headers):
        server, referee = grpc.aio.server(), CountingReferee(headers)
        add_RefereeServiceServicer_to_server(referee, server)
        port = server.add_insecure_port(address)
        await server.start()
        address = address if address == socket else f"127.0.0.1:{port}"
        return server, referee, asyncio.create_task(fishbot.play(print, address=address, token="t"))

    async def main():
        proxy = ("date", "Fri, 25 Dec 2026 12:00:00 GMT")
        bots = [await idle_bot(socket, proxy), await idle_bot("127.0.0.1:0")]
        await bots[1][1].has_one.wait()
        bots.append(await idle_bot("127.0.0.1:0", proxy))
        (_, on_socket, _), (_, direct, _), (_, proxied, _) = bots
        before = direct.empty_frames
        with suppress(TimeoutError):
            await asyncio.wait_for(proxied.has_twenty.wait(), 20)
        for server, _, bot in bots:
            assert not bot.done()
            bot.cancel()
            await server.stop(None)
        assert on_socket.empty_frames == 0 and proxied.has_twenty.is_set()
        assert direct.empty_frames - before < 10

    asyncio.run(main())
