"""Measures the moves a second of two warm hosted bots that play one game at a time."""

import time
from functools import partial
from pathlib import Path

import psutil

import fishbot
from benchmarks.comparing import Case, Run
from benchmarks.cpu import cpu_seconds
from benchmarks.revision import Revision
from tests.rig import wait_for
from tests.rig.arena import Arena

_SECONDS = 4


def moves(bot: str, revision: Revision, folder: Path) -> Run:
    """Return the moves a second, each part's processor time for a move, and a verdict's wait.

    `bot` is the path of the bot's code within the revision's source.
    """
    names = ["hosted-1", "hosted-2"]
    with Arena(folder, "--no-house-bots", "--runner", python=revision.python) as arena:
        for name in names:
            token, started = arena.register(name), time.monotonic()
            verdict = fishbot.submit(revision.source / bot, address=arena.address, token=token)
            trial = time.monotonic() - started
            if not verdict.passed:
                raise RuntimeError(verdict.report)
        arena.create(names, move_ms=1000, boards=10_000, games_at_once=1)
        wait_for(lambda: arena.metrics()["arena_games_total"] > 2, every=0.2)
        runner = arena.child("arena runner")
        parts = {
            "server": [psutil.Process(arena.process.pid)],
            "runner": [runner],
            "sandboxes": runner.children(recursive=True),
        }
        before, started = arena.metrics(), time.monotonic()
        used = {name: cpu_seconds(*processes) for name, processes in parts.items()}
        time.sleep(_SECONDS)
        after, elapsed = arena.metrics(), time.monotonic() - started
        used = {name: cpu_seconds(*processes) - used[name] for name, processes in parts.items()}
    if arena.forfeits(after):
        raise RuntimeError("The run had forfeits, so it measures nothing.")
    played = after["arena_moves_total"] - before["arena_moves_total"]
    costs = {f"{name} µs": 1e6 * seconds / played for name, seconds in used.items()}
    return Run(played / elapsed, {**costs, "upload to verdict s": trial})


CASES = {
    "hosted": Case("Hosted Python bots", "moves/s", partial(moves, "arena/house/random_play.py")),
    "hosted-c": Case("Hosted C starters", "moves/s", partial(moves, "clients/c/bot.c")),
}
