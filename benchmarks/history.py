"""Compares an arena that has played 20,000 games with one that has played 200,000."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from arena.v1.games_pb2 import ListGamesRequest
from arena.v1.ratings_pb2 import ListRatingsRequest
from arena.v1.tournaments_pb2 import GetTournamentRequest
from benchmarks.figure import Figure
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.crowd import crowd
from tests.rig.outside_redis import OutsideRedis

BOTS = [f"student-{n}" for n in range(5)]
GAMES_A_BOARD = 20
READS = {
    "Ratings": ("ratings", "ListRatings", ListRatingsRequest()),
    "Standings": ("tournaments", "GetTournament", GetTournamentRequest(id="1")),
    "A page of games": ("games", "ListGames", ListGamesRequest(bot=BOTS[0], page_token="4000")),
}


def history(folder: Path, rounds: int) -> Iterator[Figure]:
    """Fill both arenas with games, and yield their memory use, read times and restart times."""
    with ExitStack() as stack:
        arenas, tokens, stored = [], [], []
        for games in (20_000, 200_000):
            # An outside Redis, so that a restart of the server does not include Redis's own.
            redis = stack.enter_context(OutsideRedis(folder / f"redis{games}"))
            arena = Arena(folder / str(games), "--no-house-bots", f"--redis={redis.url}")
            arenas.append(stack.enter_context(arena))
            tokens.append({bot: arena.register(bot) for bot in BOTS})
            empty = _used(redis)
            with crowd(arena.address, tokens[-1], capacity=128):
                arena.finish(arena.create(BOTS, boards=games // GAMES_A_BOARD), 3600)
            stored.append((_used(redis) - empty) / games)
        yield Figure("Redis memory a game", _both(stored, ".0f", "B"), "1 kB", max(stored) <= 1000)
        memory = [arena.megabytes() for arena in arenas]
        yield Figure(
            "Server memory", _both(memory, ".0f", "MB"), "flat", memory[1] < 1.1 * memory[0]
        )
        for name, read in READS.items():
            yield _compare(name, [partial(_read_ms, arena, *read) for arena in arenas], 3 * rounds)
        for arena, theirs in zip(arenas, tokens, strict=True):
            stack.enter_context(crowd(arena.address, theirs, think_ms=1000))
            arena.create(BOTS, boards=100)
        restarts = [partial(_restart_ms, arena) for arena in arenas]
        yield _compare("Restart to first game", restarts, rounds)


def _used(redis: OutsideRedis) -> int:
    info: Any = redis.client.info("memory")
    return int(info["used_memory"])


def _read_ms(arena: Arena, service: str, method: str, request: object) -> float:
    with arena.client() as client:
        call = partial(client.call, getattr(getattr(client, service), method), request)
        call()
        started = time.monotonic()
        for _ in range(100):
            call()
        return 1000 * (time.monotonic() - started) / 100


def _restart_ms(arena: Arena) -> float:
    arena.kill()
    started = time.monotonic()
    arena.start()
    wait_for(lambda: arena.metrics()["arena_games_running"], every=0.005)
    return 1000 * (time.monotonic() - started)


def _compare(name: str, timers: "list[partial[float]]", rounds: int) -> Figure:
    runs = [[timer() for timer in timers] for _ in range(rounds)]
    ratio = median(large / small for small, large in runs)
    times = [median(column) for column in zip(*runs, strict=True)]
    return Figure(name, f"{_both(times, '.1f', 'ms')}: {ratio:.2f} x", "1.5 x", ratio <= 1.5)


def _both(values: list[float], style: str, unit: str) -> str:
    return f"{values[0]:{style}} {unit} at 20,000 games, {values[1]:{style}} {unit} at 200,000"
