"""Plays tournaments through crashes, stalls and an organiser's changes, and audits the results.

The seed fixes the boards, the order and length of the faults, and the order of the organiser's
chores. Exits 1 unless every check passes, and then keeps the folder with the logs and the data.
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.chaos.run import run


def show_progress(line: str) -> None:
    """Overwrite the last line on a terminal, and elsewhere add a line with the time."""
    if sys.stderr.isatty():
        print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)
    else:
        print(time.strftime("%H:%M:%S"), line, file=sys.stderr)


def main() -> None:
    """Run the chaos that the command line asks for, print its report, and exit 1 unless clean."""
    parser = argparse.ArgumentParser(prog="make chaos", description=__doc__)
    parser.add_argument("--games", type=int, default=5000, help="at least this many")
    parser.add_argument("--faults", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="chaos-"))
    print(f"The logs and the data are in {folder}.", file=sys.stderr)
    report = run(folder, options.games, options.faults, options.seed, show_progress)
    print(f"\n{report}")
    if not report.is_clean:
        sys.exit(f"The audit failed. The logs and the data are kept in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
