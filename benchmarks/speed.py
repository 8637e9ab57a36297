"""Benchmarks the whole path: the real server, Redis with fsync, and SDK bots in other processes."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from arena.system.file_limit import allow_many_files
from benchmarks import (
    authors,
    echo,
    history,
    hosted,
    ladder,
    ladder_simulation,
    local_play,
    pages,
    rating_scale,
    ratings,
    rules,
    rulings,
    scale,
    swiss,
    throughput,
    waiting,
)
from benchmarks.comparing import Case, compare
from benchmarks.figure import Figure
from benchmarks.intervals.cases import intervals
from benchmarks.revision import CHECKOUT, Revision, installed

# These put the same load on any revision, and give a ratio.
COMPARABLE: dict[str, Case] = {
    **throughput.CASES,
    **echo.CASES,
    **rules.CASES,
    **hosted.CASES,
    **local_play.CASES,
}
# These use this revision's internals. Another revision runs its own case of the same name.
CASES: dict[str, Callable[[Path, int], Iterator[Figure]]] = {
    "authors": authors.authors,
    "thinkers": scale.thinkers,
    "crowded": scale.crowded,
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
    "rulings": rulings.rulings,
}


def main() -> None:
    """Run the cases that the command line names, or else all, and print each figure as it comes."""
    names = [*COMPARABLE, *CASES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(names)}; default: all")
    parser.add_argument("--rounds", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--against", metavar="REVISION", help="a git revision to run in turn")
    options = parser.parse_intermixed_args()
    if unknown := set(options.cases) - set(names):
        parser.error(f"no such case: {', '.join(unknown)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    try:
        revisions = [CHECKOUT, installed(options.against)] if options.against else [CHECKOUT]
    except ValueError as error:
        parser.error(str(error))
    allow_many_files()
    for name in options.cases or names:
        # Not in /tmp, which is often in memory, where fsync costs nothing.
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            for line in _report(name, revisions, Path(folder), options.rounds):
                print(line, flush=True)


def _report(name: str, revisions: list[Revision], folder: Path, rounds: int) -> Iterator[object]:
    if name in COMPARABLE:
        return compare(COMPARABLE[name], revisions, folder, rounds)
    if len(revisions) == 1:
        return CASES[name](folder, rounds)
    return (line for _ in range(rounds) for each in revisions for line in _own_case(name, each))


def _own_case(name: str, revision: Revision) -> list[str]:
    """Run one round of the revision's own version of a case, and return its labelled lines."""
    command = revision.python, "-m", "benchmarks.speed", "--rounds=1", name
    try:
        lines = revision.run(*command, cwd=revision.source, env={"PYTHONSAFEPATH": ""}).splitlines()
    except subprocess.CalledProcessError:
        lines = [f"The case {name} failed, or this revision does not have it."]
    return [f"{revision.name:<14} {line}" for line in lines]


if __name__ == "__main__":
    main()
