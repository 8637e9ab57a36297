"""Storing finished games in Redis, in batches."""

import asyncio
import time

from arena.common import metrics
from arena.common.errors import LeaseLost, Unavailable
from arena.referee.clock import Clock
from arena.store import games
from arena.store.database import Database
from arena.v1.games_pb2 import Game

_BATCH = 128
_LINGER = 0.02
_RETRY = 0.1


class GameWriter:
    """A queue of finished games, which wait in it for as long as Redis is away."""

    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock
        self._waiting: list[tuple[Game, asyncio.Future[bool]]] = []
        self._arrived = asyncio.Event()

    async def store(self, game: Game) -> bool:
        """Return True once the game is on disk, or False if the store refuses to count it.

        The store refuses a game whose tournament is cancelled or already has that result.
        """
        stored: asyncio.Future[bool] = asyncio.Future()
        self._waiting.append((game, stored))
        self._arrived.set()
        started = time.monotonic()
        await stored
        metrics.COMMIT_SECONDS.observe(time.monotonic() - started)
        return stored.result()

    async def run(self) -> None:
        """Write the waiting games until cancelled. All that end during one write share the next."""
        while True:
            await self._arrived.wait()
            if self._clock.is_busy:  # a write costs as much as a dozen turns, whatever it holds
                await asyncio.sleep(_LINGER)
            batch = self._waiting[:_BATCH]
            try:
                outcomes = await games.commit(self._db, [game for game, _ in batch])
            except LeaseLost:
                raise
            except Unavailable:
                await asyncio.sleep(_RETRY)
                continue
            del self._waiting[: len(batch)]
            if not self._waiting:
                self._arrived.clear()
            for (_, stored), outcome in zip(batch, outcomes, strict=True):
                if not stored.cancelled():
                    stored.set_result(outcome)
