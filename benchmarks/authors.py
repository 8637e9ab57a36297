"""A class behind one address registers and submits over HTTP in a minute, beside running games."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.figure import Figure
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.crowd import crowd
from tests.rig.http_api import HttpClient

AUTHORS, SECONDS = 200, 60
CODE = "the-invitation"
MOVE_MS = 200
# The name makes each author's code a version of its own.
BOT = "# {}\ndef choose(turn):\n    return turn.legal_actions[0]\n"


def authors(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield how many authors got a verdict and how soon, and the forfeits in the games beside."""
    flags = "--no-house-bots", "--runner", "--web", f"--invitation-code={CODE}"
    with Arena(folder, *flags) as arena:
        url = f"http://127.0.0.1:{arena.http_port}"
        wait_for(arena.runners)
        outside = {name: arena.register(name) for name in ("out-1", "out-2", "out-3", "out-4")}
        hosted = ["hosted-1", "hosted-2"]
        if any(_enter(url, name) is None for name in hosted):
            raise RuntimeError("A bot failed its trial before the load began.")
        with crowd(arena.address, outside, think_ms=20), ThreadPoolExecutor(AUTHORS) as threads:
            ids = [
                arena.create(bots, MOVE_MS, boards=10_000, games_at_once=at_once)
                for bots, at_once in ((list(outside), 2), (hosted, 1))
            ]
            wait_for(lambda: all(arena.tournament(id).games_done for id in ids), every=0.5)
            before = [arena.tournament(id).games_done for id in ids]
            times = list(threads.map(partial(_author, url, time.monotonic()), range(AUTHORS)))
            after = [arena.tournament(id).games_done for id in ids]
            forfeits = arena.forfeits(arena.metrics())
    waits = [seconds for seconds in times if seconds is not None]
    how_soon = (
        f", after a median {median(waits):.1f} s, at most {max(waits):.1f} s" if waits else ""
    )
    yield Figure(
        "Authors with a verdict", f"{len(waits)}{how_soon}", str(AUTHORS), len(waits) == AUTHORS
    )
    of_outside, of_hosted = (now - then for now, then in zip(after, before, strict=True))
    yield Figure(
        "Forfeits in the games beside them",
        f"{forfeits} in {of_outside} games of outside bots and {of_hosted} of hosted bots",
        "0",
        not forfeits and of_outside > 0 and of_hosted > 0,
    )


def _author(url: str, start: float, number: int) -> float | None:
    time.sleep(max(0, start + number * SECONDS / AUTHORS - time.monotonic()))
    return _enter(url, f"author-{number}")


def _enter(url: str, name: str) -> float | None:
    """Register and submit with no retry, and return the seconds until the bot passed, if it did."""
    started = time.monotonic()
    answer = HttpClient(url).call("BotService/RegisterBot", name=name, invitationCode=CODE).json
    if "token" in answer:
        files = [("bot.py", BOT.format(name).encode())]
        answer = HttpClient(url, answer["token"]).submit(name, files, "?wait=1").json
    if not answer.get("passed"):
        print(f"{name}: {answer}", flush=True)
        return None
    return time.monotonic() - started
