"""Batching what the arena sends on one Play stream."""

import asyncio
from collections.abc import Callable

from arena.common.errors import ArenaError
from arena.v1.referee_pb2 import PlayResponse

_LINGER = 0.004  # seconds for which a frame may wait for more turns


class Outbox:
    """The next frame of one stream. All that piles up while the writer is busy leaves together."""

    def __init__(self, worth_waiting_for: Callable[[], int], on_send: Callable[[], None]) -> None:
        """`worth_waiting_for` says how many turns a frame may wait a moment to collect. `on_send`
        is called as each frame leaves.
        """
        self.closed = False
        self._error: ArenaError | None = None
        self._worth_waiting_for, self._on_send = worth_waiting_for, on_send
        self._frame: PlayResponse | None = None
        self._turns: list[bytes] = []
        self._waiter: asyncio.Future[None] | None = None
        self._wanted = 0

    def frame(self) -> PlayResponse:
        """Return the next frame, for the caller to add to."""
        if self._frame is None:
            self._frame = PlayResponse()
            if not self._wanted:
                self._wake()
        return self._frame

    def add_turn(self, framed: bytes) -> None:
        """Add a turn that `turns.framed` has serialised to the next frame."""
        self._turns.append(framed)
        if self._waiter and len(self._turns) >= self._wanted:
            self._wake()

    def close(self, error: ArenaError | None) -> None:
        """End the stream after the next frame, with that error if there is one."""
        self.closed, self._error = True, error
        self._wake()

    async def take(self) -> bytes:
        """Wait for the next frame and return it serialised.

        After the last frame, raise the closing error, or return empty bytes if there is none.
        """
        if not (self.closed or self._frame or self._turns):
            await self._wait_for(0)
        if not self.closed and len(self._turns) < (wanted := self._worth_waiting_for()):
            timer = asyncio.get_running_loop().call_later(_LINGER, self._wake)
            await self._wait_for(wanted)
            timer.cancel()
        # Serialised messages that are joined read as one.
        data = b"".join([self._frame.SerializeToString() if self._frame else b"", *self._turns])
        self._frame, self._turns = None, []
        if not data and self._error:
            raise self._error
        if not self.closed:
            self._on_send()
        return data

    def _wait_for(self, turns: int) -> asyncio.Future[None]:
        self._wanted, self._waiter = turns, asyncio.Future()
        return self._waiter

    def _wake(self) -> None:
        waiter, self._waiter = self._waiter, None
        if waiter and not waiter.done():
            waiter.set_result(None)
