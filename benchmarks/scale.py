"""Measures arenas with thousands of thinking bots, with a huge tournament, and with no work."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from arena.v1.bots_pb2 import Bot, ImportBotsRequest, ImportedBot
from benchmarks.cpu import cpu_seconds
from benchmarks.figure import Figure
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.crowd import crowd

_LAG = "arena_referee_lag_seconds"


def thinkers(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield the server's forfeits, lag, memory and load while 1,000 slow bots play at once."""
    yield _thinking(folder, rounds, connected=1000, playing=1000, most_mb=300)


def crowded(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield the same figures for 10,000 connected bots of which 2,000 play, from one run."""
    yield _thinking(folder, 1, connected=10_000, playing=2000, most_mb=1000)


class _Thinking(NamedTuple):
    forfeits: float
    lag_ms: float
    megabytes: float
    moves_a_second: float
    server_cores: float
    bots_cores: float


def _thinking(folder: Path, rounds: int, connected: int, playing: int, most_mb: int) -> Figure:
    runs = [_think(folder / str(n), connected, playing) for n in range(rounds)]
    forfeits = sum(run.forfeits for run in runs)
    usual = _Thinking(*map(median, zip(*runs, strict=True)))
    return Figure(
        f"{playing:,} of {connected:,} bots thinking",
        f"{forfeits} forfeits, p99 lag at most {usual.lag_ms:g} ms, {usual.megabytes:.0f} MB, "
        f"{usual.moves_a_second:,.0f} moves/s, {usual.server_cores:.0%} of a core, "
        f"and {usual.bots_cores:.0%} for the bots",
        f"0, 20 ms, {most_mb} MB",
        not forfeits and usual.lag_ms <= 20 and usual.megabytes < most_mb,
    )


def _think(folder: Path, connected: int, playing: int) -> _Thinking:
    """Measure from the first game's start until 1.2 games have ended for each pair of bots."""
    with _connected(folder, connected) as (arena, bots, crowds):
        server, before = psutil.Process(arena.process.pid), arena.metrics()
        for first in range(0, playing, 1000):
            arena.create(bots[first : first + 1000], move_ms=1000)
        wait_for(lambda: arena.metrics()["arena_games_running"] == playing // 2, every=0.5)
        moves, started = arena.metrics()["arena_moves_total"], time.monotonic()
        server_cpu, bots_cpu = cpu_seconds(server), cpu_seconds(*crowds)
        wait_for(lambda: arena.metrics()["arena_games_total"] >= 0.6 * playing, 200, every=1)
        after, seconds = arena.metrics(), time.monotonic() - started
        if after["arena_bots_connected"] < connected or after["arena_games_interrupted_total"]:
            raise RuntimeError("Bots or games were lost, so the run measures a smaller load.")
        return _Thinking(
            forfeits=arena.forfeits(after),
            lag_ms=_p99_ms(before, after),
            megabytes=arena.megabytes(),
            moves_a_second=(after["arena_moves_total"] - moves) / seconds,
            server_cores=(cpu_seconds(server) - server_cpu) / seconds,
            bots_cores=(cpu_seconds(*crowds) - bots_cpu) / seconds,
        )


def large(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield how fast a round robin of 500 bots is accepted, and what that costs running games."""
    runs = []
    for n in range(rounds):
        with _connected(folder / str(n), 1000) as (arena, bots, _):
            arena.create(bots[500:], move_ms=1000)
            wait_for(lambda: arena.metrics()["arena_games_running"] == 250)
            time.sleep(2)
            before, memory, started = arena.metrics(), arena.megabytes(), time.monotonic()
            id = arena.create(bots[:500], move_ms=1000)
            seconds, grown = time.monotonic() - started, arena.megabytes() - memory
            wait_for(lambda: arena.metrics()["arena_games_running"] == 500)
            time.sleep(2)
            after = arena.metrics()
            assert arena.tournament(id).games_total == 249_500
            runs.append((arena.forfeits(after), seconds, _p99_ms(before, after), grown))
    forfeits = sum(run[0] for run in runs)
    _, seconds, lag, grown = map(median, zip(*runs, strict=True))
    yield Figure(
        "Round robin of 500 beside 250 games",
        f"accepted in {seconds:.2f} s, {forfeits} forfeits, p99 lag at most {lag:g} ms, "
        f"{grown:+.0f} MB",
        "2 s, 0 forfeits",
        seconds < 2 and not forfeits,
    )


def idle(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield the share of a core that an idle arena uses, with all its child processes."""
    with Arena(folder, "--runner", "--web") as arena:
        arena.finish(arena.create(["house-random", "house-greedy", "house-territory"]))
        time.sleep(6)  # the web process loads a while after the rest
        pids, shares = [arena.process.pid, *(child.pid for child in arena.children())], []
        for _ in range(rounds):
            cpu = cpu_seconds(*map(psutil.Process, pids))
            time.sleep(10)
            shares.append((cpu_seconds(*map(psutil.Process, pids)) - cpu) / 10)
    share = median(shares)
    yield Figure(f"Idle, all {len(pids)} processes", f"{share:.1%} of a core", "2%", share < 0.02)


@contextmanager
def _connected(folder: Path, count: int) -> Iterator[tuple[Arena, list[str], list[psutil.Process]]]:
    """Yield an arena, that many connected bots that think for 500 ms, and their processes."""
    with ExitStack() as stack:
        arena = stack.enter_context(Arena(folder, "--no-house-bots"))
        bots, crowds = [f"bot{n}" for n in range(count)], []
        processes = max(2, count // 2000)  # one import takes 2,000 bots
        for part in (bots[n::processes] for n in range(processes)):
            request = ImportBotsRequest(bots=[ImportedBot(bot=Bot(name=name)) for name in part])
            tokens = {
                each.bot.name: each.token for each in arena.call("bots", "ImportBots", request).bots
            }
            crowds.append(stack.enter_context(crowd(arena.address, tokens, think_ms=500)))
            wait_for(
                lambda: arena.metrics()["arena_bots_connected"] == count // processes * len(crowds),
                120,
                every=0.2,
            )
        yield arena, bots, [*map(psutil.Process, crowds)]


def _p99_ms(before: Mapping[str, float], after: Mapping[str, float]) -> float:
    """Return the upper bound of the histogram bucket that holds the 99th percentile of the lag."""
    beats = after[f"{_LAG}_count"] - before[f"{_LAG}_count"]
    return 1000 * min(
        float(name.partition("le=")[2].rstrip("}"))
        for name in after
        if name.startswith(f"{_LAG}_bucket") and after[name] - before[name] >= 0.99 * beats
    )
