"""One line of a benchmark's report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A measurement beside its target, and whether it met that target. `str` gives the line."""

    case: str
    measured: str
    target: str
    met: bool

    def __str__(self) -> str:
        return (
            f"{self.case:<36} {self.measured}  [{self.target}: {'met' if self.met else 'MISSED'}]"
        )
