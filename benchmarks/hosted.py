"""Compares warm hosted Python bots with the same bots connected directly, one game at a time."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import fishbot
from arena import house
from benchmarks.figure import Figure
from tests.rig import module, wait_for
from tests.rig.arena import Arena

BOT = house.BOTS["house-random"]
SECONDS = 5


def hosted(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield the time from upload to verdict, and the speed of hosted bots against direct ones."""
    with Arena(folder, "--no-house-bots", "--runner") as arena, ExitStack() as stack:
        for name in ("direct-1", "direct-2"):
            env = {"ARENA_ADDR": arena.address, "ARENA_TOKEN": arena.register(name)}
            bot = module("arena.programs", str(BOT), "1", env=env, stderr=subprocess.DEVNULL)
            stack.callback(stack.enter_context(bot).kill)
        for name in ("hosted-1", "hosted-2"):
            started = time.monotonic()
            verdict = fishbot.submit(BOT, address=arena.address, token=arena.register(name))
            if not verdict.passed:
                raise RuntimeError(verdict.report)
        trial = time.monotonic() - started
        runs = [(_moves(arena, "direct"), _moves(arena, "hosted")) for _ in range(rounds)]
    yield Figure("From upload to verdict", f"{trial:.1f} s", "10 s", trial < 10)
    ratios = sorted(ours / direct for direct, ours in runs)
    direct, ours = map(median, zip(*runs, strict=True))
    yield Figure(
        "Hosted bots, one game at a time",
        f"{ours:,.0f} moves/s, {median(ratios):.2f} x the direct {direct:,.0f} "
        f"({ratios[0]:.2f} to {ratios[-1]:.2f})",
        "1/3",
        median(ratios) >= 1 / 3,
    )


def _moves(arena: Arena, kind: str) -> float:
    games = arena.metrics()["arena_games_total"]
    id = arena.create([f"{kind}-1", f"{kind}-2"], move_ms=1000, boards=10_000, games_at_once=1)
    wait_for(lambda: arena.metrics()["arena_games_total"] > games + 2, every=0.2)
    before, started = arena.metrics(), time.monotonic()
    time.sleep(SECONDS)
    after, elapsed = arena.metrics(), time.monotonic() - started
    arena.cancel(id)
    if arena.forfeits(after):
        raise RuntimeError("The run had forfeits, so it measures nothing.")
    return (after["arena_moves_total"] - before["arena_moves_total"]) / elapsed
