"""The frame that is waiting to go out on one stream."""

import asyncio
from collections.abc import Callable

from arena.errors import ArenaError
from arena.v1.referee_pb2 import PlayResponse


class Outbox:
    """All that piles up while the stream's one writer is busy leaves in a single frame."""

    def __init__(self, on_send: Callable[[], None]) -> None:
        self.closed = False
        self._error: ArenaError | None = None
        self._on_send = on_send
        self._frame: PlayResponse | None = None
        self._ready = asyncio.Event()

    def frame(self) -> PlayResponse:
        """The next frame, to add to."""
        if self._frame is None:
            self._frame = PlayResponse()
            self._ready.set()
        return self._frame

    def close(self, error: ArenaError | None) -> None:
        self.closed, self._error = True, error
        self._ready.set()

    async def take(self) -> PlayResponse | None:
        """Wait for a frame. After the last one, raise the closing error or return None."""
        if not self.closed:
            await self._ready.wait()
            self._ready.clear()
        frame, self._frame = self._frame, None
        if frame is None and self._error:
            raise self._error
        if not self.closed:
            self._on_send()
        return frame
