"""Making sure that a change which has begun is finished, whenever its caller leaves.

A change writes to Redis and then updates the server's memory, so a cancellation between the two
would leave them different. The API runs every handler through `run_to_the_end`, and the store calls
`begin_change` before every write. No handler or use case has to think of this.
"""

import asyncio
import logging
from collections.abc import Coroutine
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

import grpc

from arena.common.errors import ArenaError

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(slots=True)
class _Work:
    has_begun_change: bool = False
    audit_entry: tuple[int, bytes] | None = None


_work: ContextVar[_Work | None] = ContextVar("work", default=None)
_abandoned: set[asyncio.Task[Any]] = set()  # the loop itself holds tasks only weakly


def begin_change() -> None:
    """Note that the current work is about to write, so that it must no longer be cancelled."""
    if work := _work.get():
        work.has_begun_change = True


def has_begun_change() -> bool:
    """Return whether the current work has sent a write."""
    return bool((work := _work.get()) and work.has_begun_change)


def log_with_first_write(microseconds: int, entry: bytes) -> None:
    """Have the current work's first write also add this entry to the audit log, at that time."""
    if work := _work.get():
        work.audit_entry = microseconds, entry


def take_audit_entry() -> tuple[int, bytes]:
    """Return what `log_with_first_write` was given, once. Otherwise the entry is empty."""
    if not ((work := _work.get()) and (entry := work.audit_entry)):
        return 0, b""
    work.audit_entry = None
    return entry


async def run_to_the_end(coroutine: Coroutine[Any, Any, T]) -> T:
    """Return the coroutine's result. A cancellation reaches it only if it has begun no change."""
    work, context = _Work(), copy_context()
    context.run(_work.set, work)
    task = asyncio.create_task(coroutine, context=context)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        if not work.has_begun_change:
            task.cancel()
        _abandoned.add(task)
        task.add_done_callback(_forget)
        raise


def _forget(task: asyncio.Task[Any]) -> None:
    _abandoned.discard(task)
    error = None if task.cancelled() else task.exception()
    if error and not isinstance(error, ArenaError | grpc.aio.BaseError):
        log.error("A call failed after its caller had left", exc_info=error)
