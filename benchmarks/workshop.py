"""Measures whether each house bot is in time and beats the last, and how long reviews take."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

from arena.house import BOTS
from arena.review.own_ice import review_own_ice
from arena.rules import record
from arena.system.children import python, spawn
from arena.system.cores import cores
from arena.v1.game_pb2 import ENDING_FINISHED
from benchmarks.figure import Figure
from tests.rig.arena import Arena


def play(*words: str) -> Any:
    """Run `arena play` with these arguments and a fixed seed, and return its parsed JSON."""
    return json.loads(
        subprocess.check_output(python("arena", "play", "--json", "--seed=1", *words))
    )


def house_ranking(file: Path, *flags: str) -> Iterator[Figure]:
    """Yield each house bot's score against the next weaker one, and export the games to `file`."""
    for lower, upper in pairwise(BOTS):
        row = play(upper, lower, "--move-time=100ms", f"--export={file}", *flags)["bots"][0]
        measured = (
            f"{row['score']:.1%} ({row['low']:.1%} to {row['high']:.1%}) of {row['games']} games, "
            f"{row['forfeits']} forfeits, slowest move {row['slowest_ms']} ms"
        )
        yield Figure(f"{upper} v {lower}", measured, "70%", row["score"] >= 0.7)


def crowded(folder: Path) -> Figure:
    """Count house-deep's forfeits in short and long games at once, with every core kept busy."""
    with ExitStack() as stack:
        arena = stack.enter_context(Arena(folder))
        for _ in range(cores()):
            stack.callback(stack.enter_context(spawn([sys.executable, "-c", "while 1: 0"])).kill)
        bots = ["house-deep", "house-random"]
        for id in [arena.create(bots, ms, boards=n) for ms, n in ((20, 20), (100, 10), (9000, 2))]:
            arena.finish(id, seconds=600)
        results = [game.results[list(game.bots).index("house-deep")] for game in arena.games()]
    forfeits = sum(result.ending != ENDING_FINISHED for result in results)
    measured = f"{forfeits} forfeits in {len(results)} games"
    return Figure("house-deep on a busy machine", measured, "none", not forfeits)


def reviews(file: Path) -> str:
    """Review each game in an export, and return a line about the time that the reviews took."""
    times, unsolved = [], 0
    for line in file.read_text().splitlines():
        started = time.process_time()
        unsolved += bool(review_own_ice(record.from_json(json.loads(line))).unsolved)
        times.append(time.process_time() - started)
    return (
        f"Reviews of the last {len(times)} games: median {median(times):.2f} s of one core, "
        f"slowest {max(times):.2f} s, {unsolved} with a move too large to judge"
    )


def main() -> None:
    """Run every measurement of the house bots, and print each as it comes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=100, help="for each pair of house bots")
    parser.add_argument("--jobs", type=int, default=1, help="games at once")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(crowded(Path(folder)), flush=True)
        file = Path(folder) / "games.jsonl"
        for figure in house_ranking(file, f"--boards={options.boards}", f"--jobs={options.jobs}"):
            print(figure, flush=True)
        print(reviews(file))


if __name__ == "__main__":
    main()
