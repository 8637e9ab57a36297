"""A wait whose time does not pass while the waiting process is stopped or held up."""

import asyncio
import math
from typing import Any

_SLICE = 0.1  # seconds, and so the most that one stall can count for


async def wait_at_most(future: asyncio.Future[Any], seconds: float) -> bool:
    """Wait for the future without ever cancelling it, and return whether it is done."""
    for _ in range(math.ceil(seconds / _SLICE)):
        if future.done():
            break
        await asyncio.wait([future], timeout=_SLICE)
    return future.done()
