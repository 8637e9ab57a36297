"""Waiting in the server for the results worker. It is apart, so that the server loads no numpy."""

import asyncio
import operator

from arena.store import aggregates
from arena.store.database import Database


async def wait_for_results(db: Database) -> None:
    """Return when standings and ratings hold every game and void that has been stored so far."""
    goal = await aggregates.latest_cursor(db)
    while any(map(operator.lt, await aggregates.cursor(db), goal)):  # noqa: ASYNC110
        await asyncio.sleep(0.1)
