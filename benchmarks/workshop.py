"""Measures whether each house bot is in time and beats the last."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any

from arena.house import BOTS
from arena.system.children import python, spawn
from arena.system.cores import cores
from arena.v1.game_pb2 import ENDING_FINISHED
from benchmarks.figure import Figure
from fishbot import read_records
from tests.rig.arena import Arena


def play(*words: str) -> Any:
    """Run `arena play` with these arguments and a fixed seed, and return its parsed JSON."""
    return json.loads(
        subprocess.check_output(python("arena", "play", "--json", "--seed=1", *words))
    )


def house_ranking(*flags: str) -> Iterator[Figure]:
    """Yield each house bot's score against the next weaker one."""
    for lower, upper in pairwise(BOTS):
        row = play(upper, lower, "--move-time=100ms", *flags)["bots"][0]
        measured = (
            f"{row['score']:.1%} ({row['low']:.1%} to {row['high']:.1%}) of {row['games']} games, "
            f"{row['forfeits']} forfeits, slowest move {row['slowest_ms']} ms"
        )
        target = 0.9 if upper == "house-master" else 0.7
        yield Figure(f"{upper} v {lower}", measured, f"{target:.0%}", row["score"] >= target)


def larger_table(players: int, file: Path, *flags: str) -> Figure:
    """Count first places at a table of house-master and as many house-deeps as it takes."""
    bots = ["house-master"] + ["house-deep"] * (players - 1)
    play(*bots, "--move-time=100ms", f"--export={file}", *flags)
    games = list(read_records(file))
    firsts = [bot for g in games for bot, rank in zip(g.bots, g.ranks, strict=True) if rank == 1]
    master, deep = firsts.count(bots[0]), (len(firsts) - firsts.count(bots[0])) / (players - 1)
    measured = f"first in {master} of {len(games)} games, and each house-deep in {deep:.1f}"
    return Figure(f"house-master at a table of {players}", measured, "more often", master > deep)


def crowded(bot: str, folder: Path) -> Figure:
    """Count a bot's forfeits in short and long games at once, with every core kept busy."""
    with ExitStack() as stack:
        arena = stack.enter_context(Arena(folder))
        for _ in range(cores()):
            stack.callback(stack.enter_context(spawn([sys.executable, "-c", "while 1: 0"])).kill)
        bots = [bot, "house-random"]
        for id in [arena.create(bots, ms, boards=n) for ms, n in ((20, 20), (100, 10), (9000, 2))]:
            arena.finish(id, seconds=600)
        results = [game.results[list(game.bots).index(bot)] for game in arena.games()]
    forfeits = sum(result.ending != ENDING_FINISHED for result in results)
    measured = f"{forfeits} forfeits in {len(results)} games"
    return Figure(f"{bot} on a busy machine", measured, "none", not forfeits)


def main() -> None:
    """Run every measurement of the house bots, and print each as it comes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=100, help="for each pair of house bots")
    parser.add_argument("--jobs", type=int, default=1, help="games at once")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for bot in "house-deep", "house-master":
            print(crowded(bot, Path(folder) / bot), flush=True)
        jobs = f"--jobs={options.jobs}"
        for figure in house_ranking(f"--boards={options.boards}", jobs):
            print(figure, flush=True)
        for players in 3, 4:
            file, boards = Path(folder) / f"{players}.jsonl", max(1, options.boards // 4)
            print(larger_table(players, file, f"--boards={boards}", jobs), flush=True)


if __name__ == "__main__":
    main()
