"""The results worker, a process beside the server that computes standings and ratings.

It also draws a tournament's next stage when one is complete, and trims old replays.
"""

import asyncio
import os
import time
from collections import defaultdict
from collections.abc import Sequence

from arena.common.errors import LeaseLost, Unavailable
from arena.competition.formats import StageResults
from arena.results.rating_pool import RatingPool
from arena.rules.position import PENGUINS
from arena.store import aggregates, games, tournaments
from arena.store.aggregates import Cursor, Update
from arena.store.database import Database
from arena.tournament.scoreboard import Scoreboard
from arena.v1.games_pb2 import Game

_BATCH = 5000
_SCOREBOARDS = 32  # kept in memory


class ResultsWorker:
    """Adds stored games to the stored standings and ratings.

    What it keeps in memory is only a copy. Make a new worker after any write that fails.
    """

    def __init__(self, db: Database, cursor: Cursor) -> None:
        self._db, self.cursor = db, cursor
        self._scoreboards: dict[str, Scoreboard] = {}
        self._pools: dict[int, RatingPool] = {}

    async def add(self, results: Sequence[Game]) -> bool:
        """Count the results that follow the cursor, and store what changes.

        Return False, with nothing stored, if the cursor has moved or a game was voided meanwhile.
        """
        by_tournament, pools, update = defaultdict(list), set(), Update()
        for game in results:
            if not game.HasField("void_reason"):
                by_tournament[game.tournament_id].append(game)
            if _is_rated(game):
                pools.add(pool := await self._pool(len(game.bots)))
                pool.add(game)
        for pool in pools:
            pool.publish(update)
        for id, theirs in by_tournament.items():
            tournament = await tournaments.get(self._db, id)
            scoreboard = self._scoreboards.pop(id, None)
            scoreboard = scoreboard or Scoreboard(
                tournament, await aggregates.played(self._db, tournament)
            )
            scoreboard.withdrawn = tournament.withdrawn_bots
            _score(id, scoreboard, theirs, update)
            if not scoreboard.is_finished:
                self._scoreboards[id] = scoreboard
        self._scoreboards = dict(list(self._scoreboards.items())[-_SCOREBOARDS:])
        return await self._write(
            update, Cursor(self.cursor.results + len(results), self.cursor.voids)
        )

    async def recompute(self, voids: int) -> bool:
        """Work standings and ratings out again as if the voided games had never been played.

        Return False, with nothing stored, if the cursor has moved or a game was voided meanwhile.
        """
        db, update, listing = self._db, Update(), games.Listing(self._db)
        pools = {players: RatingPool(players) for players in PENGUINS}
        kept: dict[str, list[Game]] = {game.tournament_id: [] for game in await games.voided(db)}
        for start in range(0, self.cursor.results, 1000):
            for game in await listing.between(start, min(start + 1000, self.cursor.results)):
                if _is_rated(game):
                    pools[len(game.bots)].add(game)
                if game.tournament_id in kept and not game.HasField("void_reason"):
                    kept[game.tournament_id].append(game)
        for players, pool in pools.items():
            pool.supersede(await self._pool(players), update)
            pool.publish(update)
        for id, theirs in kept.items():
            tournament = await tournaments.get(db, id)
            played = [StageResults(stage) for stage in await tournaments.stages(db, tournament)]
            update.clear_tallies(id)
            _score(id, Scoreboard(tournament, played), theirs, update)
        self._pools, self._scoreboards = pools, {}
        return await self._write(update, Cursor(self.cursor.results, voids))

    async def _pool(self, players: int) -> RatingPool:
        if players not in self._pools:
            self._pools[players] = await RatingPool.load(self._db, players)
        return self._pools[players]

    async def _write(self, update: Update, cursor: Cursor) -> bool:
        old, self.cursor = self.cursor, cursor
        return await update.write(self._db, old, cursor)


def _is_rated(game: Game) -> bool:
    return not (game.unrated or game.HasField("void_reason"))


def _score(id: str, scoreboard: Scoreboard, results: Sequence[Game], update: Update) -> None:
    for game in results:
        scoreboard.add(game)
    for stage, entrant in scoreboard.changed:
        update.tally(id, stage, entrant, scoreboard.played[stage].tallies[entrant])
    scoreboard.changed.clear()
    progress = scoreboard.progress()
    if scoreboard.is_finished:
        progress.end_time.CopyFrom(results[-1].end_time)
    update.progress(id, progress, scoreboard.outcome(), scoreboard.played)


async def _follow(db: Database, keep_replays: int) -> None:
    """Keep up with the results, and return when the worker has to start afresh."""
    worker = ResultsWorker(db, await aggregates.cursor(db))
    while True:
        while await games.trim_replays(db, keep_replays):
            pass
        results = await games.results_after(db, worker.cursor.results, _BATCH, wait_ms=1000)
        voids = (await aggregates.latest_cursor(db)).voids
        started = time.process_time()
        if voids != worker.cursor.voids:
            if not await worker.recompute(voids):
                return
        elif results and not await worker.add(results):
            return
        elif len(results) < _BATCH:
            # Standings and the fit cost the same for one result as for many, so let some gather.
            await asyncio.sleep(min(1, max(0.05, 30 * (time.process_time() - started))))


async def _main() -> None:
    db = Database(os.environ["REDIS_URL"], int(os.environ["EPOCH"]))
    while True:
        try:
            await _follow(db, int(os.environ["KEEP_REPLAYS"]))
        except LeaseLost:
            await asyncio.Event().wait()  # until the server, which has lost it too, ends this
        except Unavailable:
            await asyncio.sleep(0.2)


if __name__ == "__main__":
    asyncio.run(_main())
