"""Finished games on their way to Redis. They wait here for as long as it is away."""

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
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock
        self._waiting: list[tuple[Game, asyncio.Future[bool]]] = []
        self._arrived = asyncio.Event()

    async def store(self, game: Game) -> bool:
        """Return once the game is on disk, or False if it counts for nothing."""
        stored: asyncio.Future[bool] = asyncio.Future()
        self._waiting.append((game, stored))
        self._arrived.set()
        started = time.monotonic()
        await stored
        metrics.COMMIT_SECONDS.observe(time.monotonic() - started)
        return stored.result()

    async def run(self) -> None:
        """Whatever ends during one write shares the next."""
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
