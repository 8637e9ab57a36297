"""The results worker, a process beside the server that computes standings and ratings.

It also draws a tournament's next stage when one is complete, and trims old replays.
"""

import asyncio
import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from arena.common.entrant_names import bot_of
from arena.common.errors import LeaseLost, Unavailable
from arena.competition.formats import StageResults
from arena.competition.rating_totals import board_key
from arena.results import comparisons, rulings
from arena.results.rating_pool import RatingPool
from arena.rules.position import PENGUINS
from arena.store import aggregates, games, tournaments
from arena.store.aggregates import Cursor
from arena.store.database import Database
from arena.store.update import Update
from arena.tournament.scoreboard import Scoreboard
from arena.v1.games_pb2 import Game
from arena.v1.tournaments_pb2 import Tournament

_BATCH = 20_000
_SCOREBOARDS = 32  # kept in memory


class Batch(NamedTuple):
    """What the worker counts in one step. Games go by their numbers in the results."""

    results: Mapping[int, Game]
    """The games that follow the cursor."""
    voids: Set[int]
    """Every game that has been voided so far."""
    rulings: int
    disqualified: Mapping[str, str]
    """The reason for each bot that is disqualified after that many rulings."""
    hidden: Set[str]
    """The ids of the tournaments that are still hidden."""


class ResultsWorker:
    """Adds stored games to the stored standings and ratings, and takes out those that must go.

    Those are the voided games and the games of disqualified bots. Hidden games are scored but not
    yet rated. What it keeps in memory is only a copy. Load a new worker after any error.
    """

    def __init__(
        self, db: Database, counted: aggregates.Counted, pools: Mapping[int, RatingPool]
    ) -> None:
        self._db, self._pools = db, pools
        self._results, self._rated, self._voids = counted.results, counted.rated, counted.voids
        self._rulings, self._disqualified = counted.rulings, counted.disqualified
        self._hidden = counted.hidden
        self._in_pools = self._rated  # results; the pools are ahead after a refused write
        self._unstored = Update()  # the writes that the pools have published since
        self._scoreboards: dict[str, Scoreboard] = {}

    @staticmethod
    async def load(db: Database) -> "ResultsWorker":
        """Return a worker that carries on from what is stored."""
        counted = await aggregates.counted(db)
        pools = {n: await RatingPool.load(db, n, counted) for n in PENGUINS}
        return ResultsWorker(db, counted, pools)

    @property
    def cursor(self) -> Cursor:
        """How much of the arena's history the stored standings and ratings take into account."""
        return Cursor(self._rated, len(self._voids), self._rulings)

    async def read(self) -> Batch:
        """Return the next batch to count."""
        latest, voids = await aggregates.latest_cursor(self._db), self._voids
        if latest.voids != len(voids):
            voids = await games.void_numbers(self._db)
        numbers = range(self._results + 1, min(latest.results, self._results + _BATCH) + 1)
        results = await games.numbered(self._db, numbers)
        disqualified = await aggregates.disqualified(self._db)
        hidden = await tournaments.hidden_ids(self._db)
        return Batch(results, voids, latest.rulings, disqualified, hidden)

    async def count(self, batch: Batch) -> bool:
        """Count a batch, and store what changes.

        Return False, with the cursor unmoved, if it has moved or a game was voided meanwhile. After
        such a void, the worker can go on with a new batch.
        """
        db, new_voids = self._db, batch.voids - self._voids
        cursor = Cursor(self._results + len(batch.results), len(batch.voids), batch.rulings)
        voided = await games.numbered(db, [n for n in new_voids if n <= self._results])
        await self._rate(batch, new_voids)
        update = self._unstored.copy()
        ruled_on = rulings.changed(self._disqualified, batch.disqualified)
        earlier = rulings.CountedGames(db, self._results, batch.voids)
        await self._score(batch, list(voided.values()), ruled_on, earlier, update)
        changed = [*voided.values(), *batch.results.values(), *await earlier.of(ruled_on, "")]
        update.extend(await comparisons.recount(db, changed, cursor.results, batch.disqualified))
        update.count_voids(new_voids)
        if ruled_on:
            update.count_disqualified(batch.disqualified)
        if batch.hidden != self._hidden:
            update.count_hidden(batch.hidden)
        if not await update.write(db, self._results, cursor):
            self._scoreboards = {}
            return False
        self._results = self._rated = cursor.results
        self._voids, self._unstored = batch.voids, Update()
        self._rulings, self._disqualified = batch.rulings, batch.disqualified
        self._hidden = batch.hidden
        return True

    async def _rate(self, batch: Batch, new_voids: Set[int]) -> None:
        """Bring the pools up to the end of the batch, and have them publish their changes."""
        # The pools lack counted games only in an arena that an earlier release has stored.
        while self._in_pools < self._results:
            stop = min(self._results, self._in_pools + _BATCH)
            missing = await games.numbered(self._db, range(self._in_pools + 1, stop + 1))
            await self._add_to_pools(missing, batch.voids)
        await self._add_to_pools(batch.results, batch.voids)
        for pool in self._pools.values():
            pool.void(new_voids)
            pool.leave_out(set(batch.disqualified), batch.hidden)
            pool.publish(self._unstored)

    async def _add_to_pools(self, results: Mapping[int, Game], voids: Set[int]) -> None:
        new = {n: game for n, game in results.items() if n > self._in_pools and not game.unrated}
        ids = {int(game.tournament_id) for game in new.values() if game.tournament_id}
        seeds = {each.id: each.seed for each in await tournaments.get_many(self._db, ids)}
        by_size = defaultdict(list)
        for number, game in new.items():
            board = board_key(seeds.get(game.tournament_id, game.ladder_seed), game.board_number)
            by_size[len(game.bots)].append((number, board, game))
        for players, theirs in by_size.items():
            self._pools[players].add(theirs)
            self._pools[players].void(voids & new.keys())
        self._in_pools = max(self._in_pools, *results, 0)

    async def _score(
        self,
        batch: Batch,
        voided: Sequence[Game],
        ruled_on: Set[str],
        earlier: rulings.CountedGames,
        update: Update,
    ) -> None:
        """Add the batch to its tournaments' scoreboards, after following the voids and rulings."""
        ids = [*(g.tournament_id for g in voided), *await rulings.entered_by(self._db, ruled_on)]
        by_tournament = defaultdict[str, list[Game]](list, {id: [] for id in ids})
        for game in batch.results.values():
            by_tournament[game.tournament_id].append(game)
        by_tournament.pop("", None)  # a ladder has no scoreboard
        for id, theirs in by_tournament.items():
            tournament = await tournaments.get(self._db, id)
            their_voids = [game for game in voided if game.tournament_id == id]
            scoreboard = self._scoreboards.pop(id, None)
            reasons = rulings.among_entrants(tournament, batch.disqualified)
            bots = set(map(bot_of, rulings.changed(tournament.disqualified_bots, reasons)))
            # An earlier release did not note which of its voids it had counted.
            if their_voids and self._rated < self._results:
                stages = await tournaments.stages(self._db, tournament)
                scoreboard = Scoreboard(tournament, [StageResults(stage) for stage in stages])
                theirs[:0] = await games.of_tournament(self._db, id, self._results)
                update.clear_tallies(id)
                scoreboard.disqualify(reasons, [])
            else:
                scoreboard = scoreboard or Scoreboard(
                    tournament, await aggregates.played(self._db, tournament)
                )
                for game in their_voids:
                    scoreboard.remove(game)
                if bots:
                    scoreboard.disqualify(reasons, await earlier.of(bots, id))
            scoreboard.withdrawn = tournament.withdrawn_bots
            counted = [game for game in theirs if not game.HasField("void_reason")]
            _score(tournament, scoreboard, counted, update)
            if not scoreboard.is_finished:
                self._scoreboards[id] = scoreboard
        self._scoreboards = dict(list(self._scoreboards.items())[-_SCOREBOARDS:])


def _score(
    tournament: Tournament, scoreboard: Scoreboard, results: Sequence[Game], update: Update
) -> None:
    id = tournament.id
    for game in results:
        scoreboard.add(game)
    for stage, entrant in scoreboard.changed:
        update.tally(id, stage, entrant, scoreboard.played[stage].tallies[entrant])
    scoreboard.changed.clear()
    progress = scoreboard.progress()
    if scoreboard.is_finished:
        progress.end_time.CopyFrom((results[-1] if results else tournament).end_time)
    update.progress(id, progress, scoreboard.outcome(), scoreboard.played)
    update.extend(tournaments.disqualified_commands(id, scoreboard.disqualifications()))


async def _follow(db: Database, keep_replays: int) -> None:
    """Keep up with the results, and return when the worker has to start afresh."""
    worker = await ResultsWorker.load(db)
    while True:
        while await games.trim_replays(db, keep_replays):
            pass
        await games.wait_for_result(db, worker.cursor.results, wait_ms=1000)
        if await aggregates.latest_cursor(db) == worker.cursor:
            continue
        started, used = time.monotonic(), time.process_time()
        batch = await worker.read()
        if not await worker.count(batch):
            if (await aggregates.latest_cursor(db)).voids == len(batch.voids):
                return
        elif len(batch.results) < _BATCH:
            await _let_results_gather(db, worker.cursor, started, time.process_time() - used)


async def _let_results_gather(db: Database, cursor: Cursor, started: float, cost: float) -> None:
    """Rest, because standings and the fit cost the same for one result as for many.

    The rest is long enough to leave the core nearly three quarters idle. Time that the step spent
    waiting for a busy machine counts as rest, and a void or a ruling ends it.
    """
    end = started + cost + max(0.05, min(1, 30 * cost), min(2.5, 2.5 * cost))
    while (left := end - time.monotonic()) > 0:
        await asyncio.sleep(min(left, 0.25))
        if (await aggregates.latest_cursor(db))._replace(results=cursor.results) != cursor:
            return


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
