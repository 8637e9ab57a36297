"""Measures whole `arena` commands: the moves a second of `arena play`, and the time to start."""

import json
import resource
import signal
import subprocess
import time
from functools import partial
from pathlib import Path
from statistics import median

from arena.system.children import clean_environment
from benchmarks.comparing import Case, Run
from benchmarks.revision import Revision

_SECONDS = 10
_ONE_LINE = "def choose(turn): return turn.legal_actions[0]\n"


def moves(bot: str, revision: Revision, folder: Path) -> Run:
    """Return the moves a second of a bot against itself, from the command's start to its exit.

    Ctrl-C ends the games, so that every revision plays for equally long. The moves are counted in
    the export.
    """
    if bot.endswith(".py"):
        (folder / bot).write_text(_ONE_LINE)
    else:
        revision.run(revision.arena, "bot", "new", bot, f"--language={bot}", cwd=folder)
    flags = "--boards=1000000", "--jobs=2", "--seed=1", "--export=games.jsonl", "--json"
    used, started = _children_seconds(), time.monotonic()
    with subprocess.Popen(
        [revision.arena, "play", bot, bot, *flags],
        cwd=folder,
        env=clean_environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as command:
        time.sleep(_SECONDS)
        command.send_signal(signal.SIGINT)
        report = json.loads(command.communicate()[0])
    elapsed, used = time.monotonic() - started, _children_seconds() - used
    if any(row["forfeits"] for row in report["bots"]):
        raise RuntimeError("The run had forfeits, so it measures nothing.")
    played = (folder / "games.jsonl").read_text().count('"action"')
    return Run(played / elapsed, {"all processes µs": 1e6 * used / played})


def command_time(words: str, times: int, revision: Revision, folder: Path) -> Run:
    """Return the median milliseconds that a command takes, and its mean processor time."""
    taken, used = [], _children_seconds()
    for _ in range(times):
        started = time.monotonic()
        revision.run(revision.arena, *words.split(), cwd=folder)
        taken.append(1000 * (time.monotonic() - started))
    return Run(median(taken), {"processor ms": 1000 * (_children_seconds() - used) / times})


def _children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


_ONE_BOARD = "play house-random house-greedy --boards=1"
CASES = {
    "play-c": Case("arena play, the C starter", "moves/s", partial(moves, "c")),
    "play-python": Case("arena play, a one-line Python bot", "moves/s", partial(moves, "bot.py")),
    "one-board": Case("arena play, one board", "ms", partial(command_time, _ONE_BOARD, 3)),
    "version": Case("arena --version", "ms", partial(command_time, "--version", 5)),
    "help": Case("arena --help", "ms", partial(command_time, "--help", 5)),
}
