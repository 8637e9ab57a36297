"""Reading the requests of a gRPC call on the serving side.

Requests arrive as bytes, so that a malformed one is refused with a message that says so.
"""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from arena.common.errors import ArenaError, Invalid

M = TypeVar("M", bound=Message)
T = TypeVar("T")
Context = grpc.aio.ServicerContext[bytes, Any]

_readers: set[asyncio.Task[Any]] = set()  # the loop itself holds tasks only weakly


def parse(kind: type[M], data: bytes) -> M:
    """Return the message that the bytes hold. Raises Invalid if they hold none of that kind."""
    try:
        return kind.FromString(data)
    except DecodeError:
        raise Invalid(f"The message is not a valid {kind.DESCRIPTOR.full_name}.") from None


async def read_message(context: Context, kind: type[M]) -> M | None:
    """Return the next message of a request stream, or None at the stream's end."""
    data = await context.read()
    return parse(kind, data) if isinstance(data, bytes) else None


def start_reader(reader: Coroutine[None, None, T]) -> asyncio.Task[T]:
    """Run a stream's reader until it ends with its stream, and return its task.

    Never cancel the task: grpc.aio loses messages and memory when a read is cancelled.
    """

    def forget(_: object) -> None:
        _readers.discard(task)
        with suppress(asyncio.CancelledError, ArenaError, grpc.aio.BaseError):
            task.result()

    _readers.add(task := asyncio.create_task(reader))
    task.add_done_callback(forget)
    return task
