"""Measures disqualifying, reinstating and erasing a bot that has 100,000 of 200,000 games.

The server, its worker and Redis are real. The games are made up, and stored past the server.
"""

import asyncio
import time
from collections.abc import Iterator
from itertools import chain, cycle, islice
from pathlib import Path

import psutil

from arena.store import games, tournaments
from arena.store.database import Database
from arena.v1 import bots_pb2 as pb
from benchmarks.figure import Figure
from benchmarks.rating_scale import BOTS, History, connect, is_counted, longest_command
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.outside_redis import OutsideRedis

CHEATER, OPPONENTS = BOTS[0], BOTS[1:101]
BOARDS, LADDER_GAMES, OTHER_GAMES = 250, 50_000, 100_000  # its gauntlet has 50,000 games too
CALLS = {
    "DisqualifyBot": pb.DisqualifyBotRequest(name=CHEATER, reason="It is a benchmark."),
    "ReinstateBot": pb.ReinstateBotRequest(name=CHEATER),
    "EraseBot": pb.EraseBotRequest(name=CHEATER),
}


def rulings(folder: Path, rounds: int) -> Iterator[Figure]:
    """Fill the arena, and yield how long each call takes and how much of it is the server's."""
    with (
        OutsideRedis(folder / "redis", "--auto-aof-rewrite-percentage", "0") as redis,
        Arena(folder, "--no-house-bots", f"--redis={redis.url}") as arena,
        asyncio.Runner() as runner,
    ):
        roster = [pb.ImportedBot(bot=pb.Bot(name=name)) for name in BOTS]
        arena.call("bots", "ImportBots", pb.ImportBotsRequest(bots=roster))
        terms = {"gauntlet": {"bot": CHEATER}, "boards": BOARDS, "patience_ms": 3_600_000}
        id = arena.create(OPPONENTS, 10_000, 0, "", **terms)
        arena.kill()
        runner.run(_fill(db := connect(redis), id))
        arena.start()
        wait_for(lambda: runner.run(is_counted(db)), 3600, every=0.2)
        runner.run(db.close())
        redis.client.config_set("slowlog-log-slower-than", 1000, "slowlog-max-len", 100_000)
        server = psutil.Process(arena.process.pid)
        for method, request in CALLS.items():
            redis.client.slowlog_reset()
            started, before = time.monotonic(), sum(server.cpu_times()[:2])
            arena.call("bots", method, request)
            seconds, cpu = time.monotonic() - started, sum(server.cpu_times()[:2]) - before
            measured = f"{seconds:.1f} s, with {cpu:.2f} s of the server's processor time"
            yield Figure(method, measured, "30 s", seconds <= 30)
            yield longest_command(redis, f"in {method}")


async def _fill(db: Database, id: str) -> None:
    history, tournament = History(), await tournaments.get(db, id)
    [stage] = await tournaments.stages(db, tournament)
    opponents = enumerate(islice(cycle(OPPONENTS), LADDER_GAMES))
    everything = chain(
        history.of_stage(tournament, stage),
        (history.game([CHEATER, other], ladder_seed=seed) for seed, other in opponents),
        islice((game for game in history.ladder(50) if CHEATER not in game.bots), OTHER_GAMES),
    )
    while some := list(islice(everything, 1000)):
        await games.commit(db, some)
