"""The cases that run searcher.py with any revision's SDK."""

from functools import partial
from pathlib import Path

from benchmarks.comparing import Case, Run
from benchmarks.revision import Revision


def _measure(work: str, revision: Revision, _: Path) -> Run:
    return Run(float(revision.run(revision.python, Path(__file__).with_name("searcher.py"), work)))


CASES = {
    work: Case(title, f"{unit} a second of CPU", partial(_measure, work))
    for work, title, unit in (
        ("loop", "Random games by a loop over legal_actions and play", "games"),
        ("playouts", "Random games by playouts, or where that is missing by the loop", "games"),
        ("solver", "Endgames of 15 to 25 floes, solved exactly", "endgames"),
    )
}
