"""Batching what the arena sends on one Play stream."""

import asyncio
from collections.abc import Callable

from arena.common.errors import ArenaError
from arena.v1.referee_pb2 import PlayResponse

_LINGER = 0.004  # seconds for which a frame may wait for more turns


class Outbox:
    """The next frame of one stream. All that piles up while the writer is busy leaves together."""

    def __init__(
        self,
        worth_waiting_for: Callable[[], int] = lambda: 0,
        write_turns: Callable[[list[int]], bytes] = lambda ids: b"",
    ) -> None:
        """`worth_waiting_for` says how many turns a frame may wait a moment to collect.

        `write_turns` serialises the turns with the given ids as their frame leaves.
        """
        self.closed = False
        self._error: ArenaError | None = None
        self._worth_waiting_for, self._write_turns = worth_waiting_for, write_turns
        self._frame: PlayResponse | None = None
        self._turns: list[int] = []
        self._waiter: asyncio.Future[None] | None = None
        self._wanted = 0

    def frame(self) -> PlayResponse:
        """Return the next frame, for the caller to add to."""
        if self._frame is None:
            self._frame = PlayResponse()
            if not self._wanted:
                self._wake()
        return self._frame

    def add_turn(self, id: int) -> None:
        """Add the turn with this id to the next frame."""
        self._turns.append(id)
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
        while not self.closed:
            if not (self._frame or self._turns):
                await self._wait_for(0)
            if not self.closed and len(self._turns) < (wanted := self._worth_waiting_for()):
                timer = asyncio.get_running_loop().call_later(_LINGER, self._wake)
                await self._wait_for(wanted)
                timer.cancel()
            if data := self._empty():  # there is none if its turns have all run out meanwhile
                return data
        if not (data := self._empty()) and self._error:
            raise self._error
        return data

    def _empty(self) -> bytes:
        """Return all that has piled up, serialised. A stream that is closed gets no more turns."""
        frame, turns, self._frame, self._turns = self._frame, self._turns, None, []
        data = self._write_turns(turns) if turns and not self.closed else b""
        return frame.SerializeToString() + data if frame else data  # joined, they read as one

    def _wait_for(self, turns: int) -> asyncio.Future[None]:
        self._wanted, self._waiter = turns, asyncio.Future()
        return self._waiter

    def _wake(self) -> None:
        waiter, self._waiter = self._waiter, None
        if waiter and not waiter.done():
            waiter.set_result(None)
