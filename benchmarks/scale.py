"""Measures arenas with a thousand thinking bots, with a huge tournament, and with nothing to do."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import psutil

from benchmarks.cpu import cpu_seconds
from benchmarks.figure import Figure
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.crowd import crowd

_LAG = "arena_referee_lag_seconds"


def thinkers(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield the server's forfeits, lag, memory and load while 1,000 slow bots play at once."""
    runs = []
    for n in range(rounds):
        with _thousand(folder / str(n)) as (arena, bots):
            before = arena.metrics()
            arena.create(bots, move_ms=1000)
            wait_for(lambda: arena.metrics()["arena_games_running"] == 500)
            cpu, started = cpu_seconds(psutil.Process(arena.process.pid)), time.monotonic()
            wait_for(lambda: arena.metrics()["arena_games_total"] >= 600, 200, every=1)
            share = (cpu_seconds(psutil.Process(arena.process.pid)) - cpu) / (
                time.monotonic() - started
            )
            after = arena.metrics()
            runs.append((arena.forfeits(after), _p99_ms(before, after), arena.megabytes(), share))
    forfeits = sum(run[0] for run in runs)
    _, lag, memory, share = map(median, zip(*runs, strict=True))
    yield Figure(
        "1,000 bots thinking 500 ms of 1 s",
        f"{forfeits} forfeits, p99 lag at most {lag:g} ms, {memory:.0f} MB, {share:.0%} of a core",
        "0, 20 ms, 300 MB",
        not forfeits and lag <= 20 and memory < 300,
    )


def large(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield how fast a round robin of 500 bots is accepted, and what that costs running games."""
    runs = []
    for n in range(rounds):
        with _thousand(folder / str(n)) as (arena, bots):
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
def _thousand(folder: Path) -> Iterator[tuple[Arena, list[str]]]:
    with ExitStack() as stack:
        arena = stack.enter_context(Arena(folder, "--no-house-bots"))
        bots = [f"bot{n}" for n in range(1000)]
        for part in (bots[::2], bots[1::2]):
            tokens = {bot: arena.register(bot) for bot in part}
            stack.enter_context(crowd(arena.address, tokens, think_ms=500))
        wait_for(lambda: arena.metrics()["arena_bots_connected"] == 1000)
        yield arena, bots


def _p99_ms(before: Mapping[str, float], after: Mapping[str, float]) -> float:
    """Return the upper bound of the histogram bucket that holds the 99th percentile of the lag."""
    beats = after[f"{_LAG}_count"] - before[f"{_LAG}_count"]
    return 1000 * min(
        float(name.partition("le=")[2].rstrip("}"))
        for name in after
        if name.startswith(f"{_LAG}_bucket") and after[name] - before[name] >= 0.99 * beats
    )
