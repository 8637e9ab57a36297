"""One line of a benchmark's report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    case: str
    measured: str
    target: str
    met: bool

    def __str__(self) -> str:
        return (
            f"{self.case:<36} {self.measured}  [{self.target}: {'met' if self.met else 'MISSED'}]"
        )
