"""The arena's end of a Play stream that goes over a Python bot's standard input, without gRPC."""

import asyncio
import os
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, ClassVar

from arena.common.errors import OverLimit
from arena.common.streams import start_reader
from arena.v1.referee_pb2 import PlayResponse
from fishbot.pipe import HEAD, with_length

_LARGEST_FRAME = 2**16


class PipedStream:
    """Offers the methods of a gRPC call's context that serving a Play stream needs."""

    ENVIRONMENT: ClassVar = {"ARENA_PIPE": "1"}
    """Tells `python -m arena.programs` that its standard input is such a stream."""

    def __init__(self, handler: Callable[[Any], Awaitable[None]]) -> None:
        """Have a handler of the Play RPC serve the stream, which closes when that returns."""
        self._socket, theirs = socket.socketpair()
        self.theirs = os.fdopen(theirs.detach(), "rb", buffering=0)
        """The bot's standard input, which carries frames both ways."""
        start_reader(self._serve(handler))

    def close(self) -> None:
        """End the stream, once the frames that are due have left."""
        self.theirs.close()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RD)

    async def read(self) -> bytes | None:
        """Return the bot's next frame, or None at the stream's end. Raises OverLimit."""
        try:
            size = int.from_bytes(await self._reader.readexactly(HEAD))
            if size > _LARGEST_FRAME:
                raise OverLimit(f"A frame may have {_LARGEST_FRAME:,} bytes.")
            return await self._reader.readexactly(size)
        except (EOFError, OSError):
            return None

    async def write(self, frame: bytes) -> None:
        """Send a frame, and wait if the bot is far behind in reading. `read` shows an end."""
        if not self._writer.is_closing():
            self._writer.write(with_length(frame))
            with suppress(OSError):
                await self._writer.drain()

    async def abort(self, code: object, details: str) -> None:
        """Tell the bot why its stream ends."""
        await self.write(PlayResponse(notices=[details]).SerializeToString())

    async def _serve(self, handler: Callable[[Any], Awaitable[None]]) -> None:
        with self._socket:
            self._reader, self._writer = await asyncio.open_unix_connection(sock=self._socket.dup())
            try:
                await handler(self)
            finally:
                self._writer.close()
