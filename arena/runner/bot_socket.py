"""The one socket that a sandbox has: a RefereeService that offers only its bot's Play."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from arena import __version__
from arena.common.errors import Replaced
from arena.referee.outbox import Outbox
from arena.v1.referee_pb2 import GameEnd, GameStart, Hello, PlayRequest, Reply, Turn

_OPTIONS = {
    "grpc.max_receive_message_length": 2**16,
    "grpc.max_concurrent_streams": 4,
    "grpc.max_allowed_incoming_connections": 16,
    "grpc.enable_channelz": 0,
    "grpc.http2.max_ping_strikes": 0,
}
_MOST_STRAYS = 1000  # in a game: streams, frames and replies that answer no turn


class BotSocket:
    def __init__(self, bot: str, socket: Path, on_flood: Callable[[], None]) -> None:
        self.hello: asyncio.Future[Hello] = asyncio.Future()
        self.draining = False
        self._bot, self._socket, self._on_flood = bot, socket, on_flood
        self._outbox: Outbox | None = None
        self._start: GameStart | None = None
        self._turn: tuple[Turn, Callable[[Reply], None]] | None = None
        self._strays = 0
        self._server: grpc.aio.Server | None = None

    @property
    def is_connected(self) -> bool:
        return self._outbox is not None

    async def open(self) -> None:
        methods: Any = {"Play": grpc.stream_stream_rpc_method_handler(self._serve)}
        handler = grpc.method_handlers_generic_handler("arena.v1.RefereeService", methods)
        self._server = grpc.aio.server(handlers=[handler], options=list(_OPTIONS.items()))
        try:
            self._server.add_insecure_port(f"unix:{self._socket}")
        except RuntimeError:
            raise OSError(f"Cannot listen on {self._socket}.") from None
        self._socket.chmod(0o666)  # its folder is private, and the bot may be another user
        await self._server.start()

    async def close(self) -> None:
        if self._server:
            await self._server.stop(None)

    def begin(self, start: GameStart) -> None:
        self._start, self._strays = start, 0
        if self._outbox:
            self._outbox.frame().starts.append(start)

    def ask(self, turn: Turn, on_reply: Callable[[Reply], None]) -> None:
        self._turn = turn, on_reply
        if self._outbox:
            self._outbox.frame().turns.append(turn)

    def end(self, end: GameEnd) -> None:
        self._start = self._turn = None
        if self._outbox:
            self._outbox.frame().ends.append(end)

    async def _serve(self, _: object, context: Any) -> None:
        self._count_strays(1)
        first = _parsed(await context.read())
        if not (first and first.HasField("hello")):
            why = "The first frame on a stream must hold a Hello."
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, why)
            return
        outbox = self._attach()
        if not self.hello.done():
            self.hello.set_result(first.hello)
        reader = asyncio.create_task(self._read(context, outbox))
        try:
            while frame := await outbox.take():
                await context.write(frame)
        except Replaced as error:
            await context.abort(grpc.StatusCode.ABORTED, str(error))
        finally:
            self._detach(outbox)
            reader.cancel()

    def _attach(self) -> Outbox:
        if self._outbox:
            self._outbox.close(Replaced("A hosted bot has one stream, and this is the older."))
        self._outbox = Outbox(lambda: 0, lambda: None)
        frame = self._outbox.frame()
        frame.welcome.bot, frame.welcome.server_version = self._bot, __version__
        if self._start:
            frame.starts.append(self._start)
        if self._turn:
            frame.turns.append(self._turn[0])
        return self._outbox

    def _detach(self, outbox: Outbox) -> None:
        if self._outbox is outbox:
            self._outbox = None
            outbox.close(None)

    async def _read(self, context: Any, outbox: Outbox) -> None:
        try:
            while (frame := _parsed(await context.read())) and not outbox.closed:
                self.draining |= frame.drain
                self._receive(frame)
        except grpc.aio.BaseError:
            pass
        finally:
            self._detach(outbox)

    def _receive(self, frame: PlayRequest) -> None:
        strays = len(frame.replies) or 1
        for reply in frame.replies[:_MOST_STRAYS]:
            if self._turn and reply.turn_id == self._turn[0].id:
                (_, on_reply), self._turn = self._turn, None
                on_reply(reply)
                strays -= 1
        self._count_strays(strays)

    def _count_strays(self, more: int) -> None:
        self._strays += more
        if self._strays > _MOST_STRAYS:
            self._on_flood()


def _parsed(data: object) -> PlayRequest | None:
    """None ends the stream."""
    try:
        return PlayRequest.FromString(data) if isinstance(data, bytes) else None
    except DecodeError:
        return None
