"""The geometry of charts, in percent of their width and height."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

Point = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Scale:
    """An axis that runs in equal steps from one round number to another."""

    ticks: Sequence[float]

    @classmethod
    def over(cls, values: Iterable[float], least_span: float = 1, steps: int = 4) -> Self:
        """Return a scale of about `steps` steps that covers the values and spans `least_span`."""
        low, *_, high = sorted([*values] * 2 or (0, 0))
        rough = max(high - low, least_span) / steps
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * n for n in (1, 2, 5, 10) if power * n >= rough)
        first = math.floor(low / step)
        last = max(math.ceil(high / step), first + math.ceil(least_span / step))
        return cls([step * n for n in range(first, last + 1)])

    def at(self, value: float) -> float:
        """Return how far along the scale a value lies, in percent."""
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


@dataclass(frozen=True, slots=True)
class Chart:
    """A line chart: its vertical scale, and its lines with their points in percent."""

    scale: Scale
    lines: Sequence[Sequence[Point]]
    """Each point's y is measured from the top, as in SVG."""

    @classmethod
    def of(cls, series: Sequence[Sequence[Point]], across: Point, scale: Scale) -> Self:
        """Return a chart with a line for each series. `across` is the range of x that it shows."""
        left, width = across[0], across[1] - across[0] or 1
        return cls(
            scale,
            [[(100 * (x - left) / width, 100 - scale.at(y)) for x, y in line] for line in series],
        )

    @staticmethod
    def points(line: Sequence[Point]) -> str:
        """Return a line as the `points` attribute of an SVG polyline."""
        return " ".join(f"{x:.2f},{y:.1f}" for x, y in line)
