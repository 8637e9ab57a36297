"""Benchmarks the whole path: the real server, Redis with fsync, and SDK bots in other processes."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from arena.system.file_limit import allow_many_files
from benchmarks import (
    authors,
    history,
    hosted,
    ladder,
    ladder_simulation,
    pages,
    rating_scale,
    ratings,
    scale,
    swiss,
    throughput,
    waiting,
)
from benchmarks.figure import Figure
from benchmarks.intervals.cases import intervals

CASES: dict[str, Callable[[Path, int], Iterator[Figure]]] = {
    **{name: partial(throughput.measure, load) for name, load in throughput.LOADS.items()},
    "hosted": hosted.hosted,
    "authors": authors.authors,
    "thinkers": scale.thinkers,
    "idle": scale.idle,
    "waiting": waiting.waiting,
    "large": scale.large,
    "newcomers": ladder_simulation.newcomers,
    "first-game": ladder.first_game,
    "resting": ladder.resting,
    "history": history.history,
    "pages": pages.pages,
    "swiss": swiss.pairing,
    "fit": ratings.refit,
    "intervals": intervals,
    "versions": rating_scale.rating_scale,
}


def main() -> None:
    """Run the cases that the command line names, or else all, and print each figure as it comes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; default: all")
    parser.add_argument("--rounds", type=int, default=3, help="runs to take the median of")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    allow_many_files()
    for name in options.cases or CASES:
        # Not in /tmp, which is often in memory, where fsync costs nothing.
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            for figure in CASES[name](Path(folder), options.rounds):
                print(figure, flush=True)


if __name__ == "__main__":
    main()
