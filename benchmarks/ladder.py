"""A real arena's ladder: how soon a new version plays, and what a resting ladder costs."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import psutil

import fishbot
from arena.v1.games_pb2 import ListRunningGamesRequest
from arena.v1.ladder_pb2 import ListVersionSummariesRequest
from benchmarks.cpu import cpu_seconds
from benchmarks.figure import Figure
from tests.rig import wait_for
from tests.rig.arena import Arena

_THINKER = """\
import time
def choose(turn):
    time.sleep(0.05)  # {}
    return turn.legal_actions[0]
"""


def first_game(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield the wait for a first rated game, on one core that a backlog of bots keeps busy."""
    with Arena(folder, "--runner", "--cores=1") as arena:

        def submit(bot: str) -> None:
            (code := folder / "bot.py").write_text(_THINKER.format(bot))
            if not fishbot.submit(code, address=arena.address, token=arena.register(bot)).passed:
                raise RuntimeError("This machine cannot host bots, so there is nothing to measure.")

        def is_playing(bot: str) -> bool:
            request = ListRunningGamesRequest(bot=bot, ladder=True)
            return bool(arena.call("games", "ListRunningGames", request).games)

        def is_rated(bot: str) -> bool:
            request = ListVersionSummariesRequest(bot=bot)
            return not arena.call("ladder", "ListVersionSummaries", request).summaries[0].pending

        arena.start_ladder()
        waits = []
        for number in range(2 + 3 * rounds):
            submit(bot := f"bot-{number}")
            passed = time.monotonic()
            wait_for(partial(is_playing, bot), every=0.05)
            waits.append(time.monotonic() - passed)
        wait_for(partial(is_rated, bot), 1800, every=1)
        rated = time.monotonic() - passed
    measured = (
        f"median {median(waits):.1f} s, longest {max(waits):.1f} s of {len(waits)}; "
        f"the last had its rating after {rated:.0f} s"
    )
    yield Figure("From trial to first rated game", measured, "10 s", max(waits) < 10)


def resting(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield the load of an arena whose ladder has settled, beside that of one with no ladder."""
    with ExitStack() as stack:
        without, settled = (stack.enter_context(Arena(folder / n, "--runner")) for n in "ab")
        without.finish(without.create(["house-random", "house-greedy", "house-territory"]))
        settled.start_ladder(precision=400)
        wait_for(lambda: settled.metrics()["arena_games_total"], every=1)
        wait_for(lambda: "resting" in settled.ladders()[0].activity, 600, every=1)
        wait_for(lambda: not settled.metrics()["arena_games_running"], every=1)
        time.sleep(5)
        before = [_cpu(arena) for arena in (without, settled)]
        time.sleep(seconds := 20 * rounds)
        idle, ours = (
            (_cpu(a) - b) / seconds for a, b in zip((without, settled), before, strict=True)
        )
    measured = f"{ours:.2%} of a core, {ours / idle:.2f} x the {idle:.2%} with no ladder"
    yield Figure("A resting ladder, all processes", measured, "1.2 x", ours / idle < 1.2)


def _cpu(arena: Arena) -> float:
    return cpu_seconds(psutil.Process(arena.process.pid), *arena.children())
