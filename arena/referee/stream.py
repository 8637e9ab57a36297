"""The serving side of a Play stream, shared by the server, the local referee and the runner.

A stream has one reader and one writer for all its life, and the arena cancels neither.
"""

import asyncio
from collections.abc import Callable, Sequence
from typing import Protocol

import grpc

from arena.common.errors import ArenaError, Invalid, TimedOut
from arena.common.streams import Context, read_message, start_reader
from arena.common.text import duration
from arena.referee.outbox import Outbox
from arena.referee.session import Session
from arena.v1.referee_pb2 import PlayRequest, Reply


class StreamOwner(Protocol):
    """The arena's end of one bot process, which has at most one stream at a time."""

    outbox: Outbox | None
    """The outbox of the current stream."""

    def detach(self, error: ArenaError | None = None) -> None:
        """End the current stream, with that error if there is one."""


async def read_hello(context: Context, within_ms: int | None = None) -> PlayRequest:
    """Return a stream's first frame. Raises TimedOut, or Invalid if the frame has no Hello."""
    reading = start_reader(read_message(context, PlayRequest))
    await asyncio.wait([reading], timeout=None if within_ms is None else within_ms / 1000)
    if not reading.done():
        limit = duration(within_ms or 0)
        raise TimedOut(f"No Hello came within {limit}. Load first, then connect.")
    frame = reading.result()
    if not frame or not frame.HasField("hello"):
        raise Invalid("The first frame on a stream must hold a Hello.")
    return frame


async def serve_session(
    context: Context,
    session: Session,
    outbox: Outbox,
    take_replies: Callable[[Sequence[Reply]], object],
) -> None:
    """Carry frames between a session and its stream, after the Hello, until the stream ends.

    `take_replies` hands each frame's replies to the session. It may raise to end the stream.
    """

    def receive(frame: PlayRequest) -> None:
        if frame.HasField("hello"):
            raise Invalid("Only the first frame on a stream may hold a Hello.")
        take_replies(frame.replies)
        if frame.drain:
            session.drain()

    await carry_frames(context, session, outbox, receive)


async def carry_frames(
    context: Context, owner: StreamOwner, outbox: Outbox, receive: Callable[[PlayRequest], None]
) -> None:
    """Write what the outbox holds and pass what is read to `receive`, until the stream ends.

    Raises the ArenaError with which `receive` or the owner has ended the stream, if any.
    """

    async def read() -> None:
        error = None
        try:
            while (frame := await read_message(context, PlayRequest)) and not outbox.closed:
                receive(frame)
                await asyncio.sleep(0)  # the next turns go out before the next read is set up
        except ArenaError as refusal:
            error = refusal
        except grpc.aio.BaseError:
            pass
        finally:
            if owner.outbox is outbox:
                owner.detach(error)

    start_reader(read())
    try:
        while data := await outbox.take():
            await context.write(data)
    finally:
        if owner.outbox is outbox:
            owner.detach()
