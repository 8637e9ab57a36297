"""How much the arena is doing, charted over the last minutes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from arena.v1.arena_pb2 import GetThroughputRequest, ThroughputSample
from arena.web.charts import Chart, Scale
from arena.web.visit import Page, Visit

_STEADY = 5  # samples that a rate's figure is taken over, since slow games end in only some


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    figure: float
    remark: str
    chart: Chart


def throughput(visit: Visit) -> Page:
    samples = visit.client.call(visit.client.arena.GetThroughput, GetThroughputRequest()).samples
    if not samples:
        return Page("throughput", {"panels": [], "minutes": 0})
    end = samples[-1].end_time.ToMilliseconds()
    ages = [(sample.end_time.ToMilliseconds() - end) / 60_000 for sample in samples]
    minutes = next((n for n in (2, 4, 6) if n >= -ages[0]), 10)

    def chart(values: Sequence[float]) -> Chart:
        line = [(age, value) for age, value in zip(ages, values, strict=True) if age >= -minutes]
        return Chart.of([line], (-minutes, 0), Scale.over([0, *values], 4))

    def level(title: str, read: Callable[[ThroughputSample], float], remark: str = "") -> Panel:
        values = [read(sample) for sample in samples]
        peak = f"{max(values):,.1f}".removesuffix(".0")
        return Panel(title, values[-1], f"{remark}at most {peak}", chart(values))

    def rate(title: str, read: Callable[[ThroughputSample], int]) -> Panel:
        def per_second(some: Sequence[ThroughputSample]) -> float:
            return 1000 * sum(map(read, some)) / sum(sample.duration_ms for sample in some)

        remark = f"{sum(map(read, samples)):,} in all, "
        panel = level(title, lambda sample: per_second([sample]), remark)
        return replace(panel, figure=per_second(samples[-_STEADY:]))

    forfeits = [sample.forfeits for sample in samples]
    panels = [
        rate("Games a second", lambda sample: sample.games),
        rate("Moves a second", lambda sample: sample.moves),
        level("Games running", lambda sample: sample.games_running),
        level("Games pending", lambda sample: sample.games_pending),
        level("Bots connected", lambda sample: sample.bots_connected),
        level("Referee lag in ms", lambda sample: sample.lag_ms, "99th percentile, "),
        Panel("Forfeits", sum(forfeits), "in all, no-shows included", chart(forfeits)),
    ]
    return Page("throughput", {"panels": panels, "minutes": minutes})
