"""Measures the results worker in an arena with 20,000 versions and a million games.

The server, its worker and Redis are real. The games are made up, and stored past the server.
"""

import asyncio
import math
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from arena.competition.pairing import SEAT_ORDERS
from arena.competition.stage import Stage
from arena.store import aggregates, games, keys, tournaments
from arena.store.database import Database
from arena.v1.game_pb2 import ENDING_FINISHED, SeatResult
from arena.v1.games_pb2 import Game, VoidGameRequest
from arena.v1.ratings_pb2 import ListRatingsRequest
from arena.v1.tournaments_pb2 import Tournament
from benchmarks.figure import Figure
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.outside_redis import OutsideRedis

BOTS = [f"student-{n}" for n in range(500)]
VERSIONS, GAMES = 20_000, 1_000_000
ENTRANTS, BOARDS = 100, 5  # of one round robin among the games
GAMES_A_SECOND, SECONDS = 5, 60
READS = {
    "leaderboard": ListRatingsRequest(),
    "all versions": ListRatingsRequest(all_versions=True, page_token=str(VERSIONS // 2)),
    "a bot's versions": ListRatingsRequest(all_versions=True, bot=BOTS[0]),
}


class History:
    """Makes up games. The bots submit in turn, and each new version meets those near it."""

    def __init__(self) -> None:
        self._chance, self._games = Random(1), 0
        self._strengths = {bot: self._chance.gauss(0, 1.7) for bot in BOTS}
        self._labels = dict.fromkeys(BOTS, 0)

    def game(self, bots: list[str], **fields: Any) -> Game:
        """Return the next game, between the current versions of these bots."""
        one, other = map(self._strengths.__getitem__, bots)
        first_wins = self._chance.random() < 1 / (1 + math.exp(other - one))
        self._games += 1
        return Game(
            id=f"made-up-{self._games}",
            bots=bots,
            versions=[f"{self._labels[bot]:012x}" for bot in bots],
            results=[
                SeatResult(rank=rank, ending=ENDING_FINISHED)
                for rank in ((1, 2) if first_wins else (2, 1))
            ],
            end_time=Timestamp(seconds=1_700_000_000 + self._games),
            **fields,
        )

    def of_stage(self, tournament: Tournament, stage: Stage) -> Iterator[Game]:
        """Yield the games of a tournament's opening stage."""
        for number in range(stage.games):
            bots = [tournament.bots[entrant] for entrant in stage.seats(number)]
            board = stage.board(number)
            yield self.game(bots, tournament_id=tournament.id, number=number, board_number=board)

    def ladder(self, games_a_version: int) -> Iterator[Game]:
        """Yield ladder games without end."""
        while True:
            for bot in BOTS:
                self._labels[bot] += 1
                self._strengths[bot] += self._chance.gauss(0, 0.1)
                own = self._strengths[bot]
                near = sorted(BOTS, key=lambda other: abs(self._strengths[other] - own))[1:21]
                for _ in range(games_a_version // 2):
                    table, seed = (bot, self._chance.choice(near)), self._chance.getrandbits(63)
                    for order in SEAT_ORDERS[2]:
                        yield self.game([table[place] for place in order], ladder_seed=seed)


def rating_scale(folder: Path, rounds: int) -> Iterator[Figure]:
    """Fill the arena, and yield how the worker keeps up with games, voids and a restart."""
    # Rewriting so large a file of changes would take a core for much of the measurement.
    with (
        OutsideRedis(folder / "redis", "--auto-aof-rewrite-percentage", "0") as redis,
        Arena(folder, "--no-house-bots", f"--redis={redis.url}") as arena,
        asyncio.Runner() as runner,
    ):
        for bot in BOTS:
            arena.register(bot)
        id = arena.create(BOTS[:ENTRANTS], boards=BOARDS, patience_ms=3_600_000)
        arena.kill()
        history = History()
        ladder = history.ladder(GAMES // VERSIONS)
        runner.run(_fill(connect(redis), history, ladder, id))
        arena.start()
        db, started = connect(redis), time.monotonic()
        wait_for(lambda: runner.run(is_counted(db)), 3600, every=0.2)
        rated = runner.run(aggregates.ranking_size(db, 2))
        counted = f"{time.monotonic() - started:.0f} s, {rated:,} versions"
        yield Figure("Counting a million games", counted, f"{VERSIONS:,}", rated >= VERSIONS)

        redis.client.config_set("slowlog-log-slower-than", 1000, "slowlog-max-len", 100_000)
        redis.client.slowlog_reset()
        worker = arena.child("results.worker")
        before, started = sum(worker.cpu_times()[:2]), time.monotonic()
        lags = runner.run(_play(db, ladder))
        share = (sum(worker.cpu_times()[:2]) - before) / (time.monotonic() - started)
        lag = f"median {median(lags):.1f} s, at most {max(lags):.1f} s"
        yield Figure("Ratings behind the games", lag, "5 s", max(lags) <= 5)
        load = f"{share:.0%} of a core, {worker.memory_info().rss / 1e6:.0f} MB"
        yield Figure("Worker at 5 games a second", load, "33%", share < 1 / 3)
        yield longest_command(redis, "at 5 games a second")

        firsts = {"a recent game": GAMES, "an old tournament game": 1, "an old game": GAMES // 20}
        for name, first in firsts.items():
            seconds = median(_void_seconds(arena, first + n) for n in range(rounds))
            yield Figure(f"Void of {name}", f"{seconds:.1f} s", "5 s", seconds <= 5)
        yield longest_command(redis, "in a void")

        for name, request in READS.items():
            ms = _read_ms(arena, request)
            yield Figure(f"A page of {name}", f"{ms:.1f} ms", "20 ms", ms <= 20)

        worker.kill()
        started = time.monotonic()
        runner.run(games.commit(db, [next(ladder)]))
        wait_for(lambda: runner.run(is_counted(db)), 600)
        seconds, cpu = (
            time.monotonic() - started,
            sum(arena.child("results.worker").cpu_times()[:2]),
        )
        restart = f"{seconds:.1f} s, with {cpu:.1f} s of one core"
        yield Figure("A killed worker catches up", restart, "15 s", seconds <= 15)
        runner.run(db.close())


def connect(redis: OutsideRedis) -> Database:
    """Return a connection that may write as the latest server."""
    epoch: Any = redis.client.hget(keys.META, "epoch")
    return Database(redis.url, int(epoch))


async def _fill(db: Database, history: History, ladder: Iterator[Game], id: str) -> None:
    tournament = await tournaments.get(db, id)
    [stage] = await tournaments.stages(db, tournament)
    for source in (history.of_stage(tournament, stage), islice(ladder, GAMES)):
        while some := list(islice(source, 1000)):
            await games.commit(db, some)
    await db.close()


async def is_counted(db: Database) -> bool:
    """Return whether the worker has caught up."""
    return await aggregates.cursor(db) == await aggregates.latest_cursor(db)


async def _play(db: Database, ladder: Iterator[Game]) -> list[float]:
    """Store games at a steady rate, and return how long each took to be in the ratings."""
    first, started = (await aggregates.cursor(db)).results, time.monotonic()
    stored: list[float] = []
    lags: list[float] = []
    while len(lags) < GAMES_A_SECOND * SECONDS:
        if len(stored) < min(time.monotonic() - started, SECONDS) * GAMES_A_SECOND:
            await games.commit(db, [next(ladder)])
            stored.append(time.monotonic())
        counted = (await aggregates.cursor(db)).results - first
        lags += [time.monotonic() - each for each in stored[len(lags) : counted]]
        await asyncio.sleep(0.05)
    return lags


def _void_seconds(arena: Arena, number: int) -> float:
    """Void a game. The call returns once the standings and ratings are without it."""
    started = time.monotonic()
    arena.call("games", "VoidGame", VoidGameRequest(id=f"made-up-{number}", force=True))
    return time.monotonic() - started


def longest_command(redis: OutsideRedis, when: str) -> Figure:
    """Return the longest that Redis has kept others waiting since the last such figure."""
    entries: Any = redis.client.slowlog_get(-1)
    redis.client.slowlog_reset()
    ms = max((entry["duration"] for entry in entries), default=0) / 1000
    return Figure(f"Longest script {when}", f"{ms:.0f} ms", "200 ms", ms <= 200)


def _read_ms(arena: Arena, request: ListRatingsRequest) -> float:
    times = []
    with arena.client() as client:
        for _ in range(21):
            started = time.monotonic()
            client.call(client.ratings.ListRatings, request)
            times.append(time.monotonic() - started)
    return 1000 * median(times)
