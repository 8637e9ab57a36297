"""The report of a chaos run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

_MOST_SHOWN = 10


@dataclass
class Report:
    """What a run did, and what each of its checks found. A check that never ran is not listed."""

    games: int = 0
    hosted_games: int = 0
    ladder_games: int = 0
    void_games: int = 0
    tournaments: int = 0
    abandoned_calls: int = 0
    seconds: float = 0
    faults: Counter[str] = field(default_factory=Counter)
    chores: Counter[str] = field(default_factory=Counter)
    buggy_forfeits: Counter[str] = field(default_factory=Counter)
    held_games: list[str] = field(default_factory=list)
    findings: dict[str, list[str]] = field(default_factory=dict)
    """A line for each thing that is wrong, by what the check counts."""

    @property
    def is_clean(self) -> bool:
        """Whether no check has found anything."""
        return not any(self.findings.values())

    def add(self, check: str, found: Iterable[str]) -> None:
        """Note that a check has run, with what it found."""
        self.findings.setdefault(check, []).extend(found)

    def __str__(self) -> str:
        lines = [
            f"{self.games:,} games, {self.tournaments:,} tournaments and "
            f"{self.faults.total()} faults, in {self.seconds:.0f} s",
            f"Games with hosted seats: {self.hosted_games:,}. Ladder games: {self.ladder_games:,}. "
            f"Void games besides: {self.void_games:,}. Calls given up: {self.abandoned_calls}.",
            f"Faults: {_counts(self.faults)}",
            f"Organiser: {_counts(self.chores)}",
            f"Forfeits by buggy bots: {_counts(self.buggy_forfeits)}",
            f"Games held and resumed: {len(self.held_games)}",
            *_examples(self.held_games),
            "",
        ]
        for check, found in self.findings.items():
            lines += [f"{len(found)} {check}", *_examples(found)]
        return "\n".join(lines)


def _counts(counts: Counter[str]) -> str:
    return (
        ", ".join(f"{n} {kind.replace('_', ' ')}" for kind, n in sorted(counts.items())) or "none"
    )


def _examples(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines[:_MOST_SHOWN]]
