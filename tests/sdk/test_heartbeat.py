"""The empty frames by which an idle bot learns that a proxy has lost its stream."""

import asyncio
from contextlib import suppress

import grpc

import fishbot
from arena.v1 import referee_pb2 as pb
from arena.v1.referee_pb2_grpc import RefereeServiceServicer, add_RefereeServiceServicer_to_server
from fishbot import streams


class CountingReferee(RefereeServiceServicer):
    def __init__(self):
        self.empty_frames, self.has_twenty = 0, asyncio.Event()

    async def Play(self, frames, context):
        yield pb.PlayResponse(welcome=pb.Welcome(bot="ada"))
        async for frame in frames:
            self.empty_frames += frame == pb.PlayRequest()
            if self.empty_frames == 20:
                self.has_twenty.set()


def test_empty_frames_go_over_tcp_but_never_over_a_socket(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(streams, "_HEARTBEAT", 0.01)
    socket = f"unix:{tmp_path_factory.mktemp('s')}/s"

    async def idle_bot(address):
        server, referee = grpc.aio.server(), CountingReferee()
        add_RefereeServiceServicer_to_server(referee, server)
        port = server.add_insecure_port(address)
        await server.start()
        address = address if address == socket else f"127.0.0.1:{port}"
        return server, referee, asyncio.create_task(fishbot.play(print, address=address, token="t"))

    async def main():
        pairs = await idle_bot(socket), await idle_bot("127.0.0.1:0")
        (_, on_socket, _), (_, on_tcp, _) = pairs
        with suppress(TimeoutError):
            await asyncio.wait_for(on_tcp.has_twenty.wait(), 20)
        for server, _, bot in pairs:
            assert not bot.done()
            bot.cancel()
            await server.stop(None)
        return on_socket.empty_frames, on_tcp.has_twenty.is_set()

    assert asyncio.run(main()) == (0, True)
