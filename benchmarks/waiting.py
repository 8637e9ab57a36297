"""What 2,000 tournaments that cannot play cost the server, for each game and while it is idle."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import psutil

import fishbot
from arena.v1.tournaments_pb2 import PauseTournamentRequest
from benchmarks.cpu import cpu_seconds
from benchmarks.figure import Figure
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.crowd import crowd

WAITING = 2000

_BOT = "def choose(turn):\n    return turn.legal_actions[0]\n"
_LOADS = {"hosted": (["hosted-0", "hosted-1"], 10), "outside": (["outside-0", "outside-1"], 200)}


def waiting(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield the cost of a game beside the waiting tournaments against its cost without them.

    The waiting tournaments share their bots with the one that plays. Also yield the idle load.
    """
    with ExitStack() as stack:
        empty, full = (_start(folder / name, stack) for name in ("empty", "full"))
        _fill(full)
        for name, (bots, boards) in _LOADS.items():
            runs = [
                [_cpu_ms(a, bots, boards) for a in (empty, full)] for _ in range(1 + 3 * rounds)
            ]
            ratios = sorted(beside / alone for alone, beside in runs[1:])  # the first warms up
            yield Figure(
                f"A game of {name} bots beside {WAITING:,} waiting tournaments",
                f"{median(run[1] for run in runs):.1f} ms of server CPU, {median(ratios):.2f} x "
                f"that with none ({ratios[0]:.2f} to {ratios[-1]:.2f})",
                "under 1.5 x",
                median(ratios) < 1.5,
            )
        server = psutil.Process(full.process.pid)
        before = cpu_seconds(server, *full.children())
        time.sleep(10 * rounds)
        share = (cpu_seconds(server, *full.children()) - before) / (10 * rounds)
        name = f"Idle with {WAITING:,} waiting tournaments, all processes"
        yield Figure(name, f"{share:.1%} of a core", "3%", share < 0.03)


def _start(folder: Path, stack: ExitStack) -> Arena:
    arena = stack.enter_context(Arena(folder, "--runner", "--web"))
    (code := folder / "bot.py").write_text(_BOT)
    for name in _LOADS["hosted"][0]:
        if not fishbot.submit(code, address=arena.address, token=arena.register(name)).passed:
            raise RuntimeError("This machine cannot host bots, so there is nothing to measure.")
    tokens = {name: arena.register(name) for name in _LOADS["outside"][0]}
    stack.enter_context(crowd(arena.address, tokens, capacity=16))
    wait_for(lambda: all(bot.online for bot in arena.bots()))
    return arena


def _fill(arena: Arena) -> None:
    """Add tournaments of the playing bots: half are paused, and half wait for an absent bot."""
    arena.register("absent")
    bots = [*_LOADS["hosted"][0], *_LOADS["outside"][0]]
    for number in range(WAITING):
        id = arena.create([bots[number % 4], "absent"], patience_ms=10**9)
        if number % 8 < 4:
            arena.call("tournaments", "PauseTournament", PauseTournamentRequest(id=id))


def _cpu_ms(arena: Arena, bots: list[str], boards: int) -> float:
    """Play a tournament, and return the milliseconds of the server's CPU time for each game."""
    server = psutil.Process(arena.process.pid)
    before = cpu_seconds(server)
    games = arena.finish(arena.create(bots, boards=boards)).games_done
    return 1000 * (cpu_seconds(server) - before) / games
