"""The one socket that a sandbox has: a RefereeService that offers only its bot's Play.

A Python file is also offered that stream over a pipe, which the SDK prefers.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import grpc

from arena import __version__
from arena.common.errors import ArenaError, Replaced
from arena.common.streams import Context
from arena.programs.piped_stream import PipedStream
from arena.referee.outbox import Outbox
from arena.referee.stream import carry_frames, read_hello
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
    """A gRPC server on a Unix socket, through which one hosted bot plays one game at a time.

    The running game and its open turn are sent again if the bot reconnects. `on_flood` is called
    when the bot has sent too much that answers no turn.
    """

    def __init__(self, bot: str, path: Path, on_flood: Callable[[], None]) -> None:
        self.hello: asyncio.Future[Hello] = asyncio.Future()
        self.draining = False
        self._bot, self._path, self._on_flood = bot, path, on_flood
        self.outbox: Outbox | None = None
        self._start: GameStart | None = None
        self._turn: tuple[Turn, Callable[[Reply], None]] | None = None
        self._strays = 0
        self._server: grpc.aio.Server | None = None
        self._piped: PipedStream | None = None

    @property
    def is_connected(self) -> bool:
        """Return whether the bot has a stream open."""
        return self.outbox is not None

    async def open(self) -> None:
        """Start listening on the socket. Raises OSError."""
        methods: Any = {"Play": grpc.stream_stream_rpc_method_handler(self._serve)}
        handler = grpc.method_handlers_generic_handler("arena.v1.RefereeService", methods)
        self._server = grpc.aio.server(handlers=[handler], options=list(_OPTIONS.items()))
        try:
            self._server.add_insecure_port(f"unix:{self._path}")
        except RuntimeError:
            raise OSError(f"Cannot listen on {self._path}.") from None
        self._path.chmod(0o666)  # its folder is private, and the bot may be another user
        await self._server.start()

    def open_pipe(self) -> IO[bytes]:
        """Serve a stream over a pipe as well, and return the bot's end of it."""
        self._piped = PipedStream(partial(self._serve, None))
        return self._piped.theirs

    async def close(self) -> None:
        """Stop listening, and end the bot's stream at once."""
        if self._piped:
            self._piped.close()
        if self._server:
            await self._server.stop(None)

    def begin(self, start: GameStart) -> None:
        """Tell the bot that a game has started, now or when it next connects."""
        self._start, self._strays = start, 0
        if self.outbox:
            self.outbox.frame().starts.append(start)

    def ask(self, turn: Turn, on_reply: Callable[[Reply], None]) -> None:
        """Send the bot a turn, and call `on_reply` with its first reply to that turn."""
        self._turn = turn, on_reply
        if self.outbox:
            self.outbox.frame().turns.append(turn)

    def end(self, end: GameEnd) -> None:
        """Tell the bot that its game is over, and forget any open turn."""
        self._start = self._turn = None
        if self.outbox:
            self.outbox.frame().ends.append(end)

    def detach(self, error: ArenaError | None = None) -> None:
        """End the bot's stream, with that error if there is one."""
        if self.outbox:
            self.outbox.close(error)
            self.outbox = None

    async def _serve(self, _: object, context: Context) -> None:
        self._count_strays(1)
        try:
            first = await read_hello(context)
            outbox = self._attach()
            if not self.hello.done():
                self.hello.set_result(first.hello)
            await carry_frames(context, self, outbox, self._receive)
        except ArenaError as error:
            await context.abort(grpc.StatusCode[error.status], str(error))

    def _attach(self) -> Outbox:
        self.detach(Replaced("A hosted bot has one stream, and this is the older."))
        self.outbox = Outbox()
        frame = self.outbox.frame()
        frame.welcome.bot, frame.welcome.server_version = self._bot, __version__
        if self._start:
            frame.starts.append(self._start)
        if self._turn:
            frame.turns.append(self._turn[0])
        return self.outbox

    def _receive(self, frame: PlayRequest) -> None:
        """Unlike the referee, pass over a repeated Hello, which stored versions may send."""
        self.draining |= frame.drain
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
