"""Cases that measure any revision in the same way, and so can compare two of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from benchmarks.revision import Revision


@dataclass(frozen=True)
class Run:
    """What one run of a case measured."""

    value: float
    details: Mapping[str, float] = field(default_factory=dict)
    """Further figures, by what they measure and in which unit."""


@dataclass(frozen=True)
class Case:
    """A measurement that uses only a revision's public interfaces."""

    title: str
    unit: str
    measure: Callable[[Revision, Path], Run]
    """Runs the given revision once. The folder is empty, and is removed afterwards."""


def compare(case: Case, revisions: Sequence[Revision], folder: Path, rounds: int) -> Iterator[str]:
    """Run the case for one revision, or for two in turn, and yield the lines of its report.

    A ratio is the first revision's value over the second's in the same round.
    """
    runs: list[list[Run]] = [[] for _ in revisions]
    for round in range(rounds):
        # The order alternates, so that a machine that speeds up or slows down favours neither.
        for side in sorted(range(len(revisions)), reverse=bool(round % 2)):
            (own := folder / f"{round}-{side}").mkdir()
            runs[side].append(case.measure(revisions[side], own))
    yield case.title
    for revision, theirs in zip(revisions, runs, strict=True):
        details = "".join(
            f"; {name} {_number(median(run.details[name] for run in theirs))}"
            for name in theirs[0].details
        )
        yield f"  {revision.name:<14} {_spread([run.value for run in theirs], case.unit)}{details}"
    if len(revisions) == 2:
        ratios = [ours.value / other.value for ours, other in zip(*runs, strict=True)]
        yield f"  {'ratio':<14} {_spread(ratios, 'times')}"


def _spread(values: Sequence[float], unit: str) -> str:
    return f"{_number(median(values))} {unit} ({_number(min(values))} to {_number(max(values))})"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
