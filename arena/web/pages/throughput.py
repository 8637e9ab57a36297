"""The page /throughput, which charts how much the arena has done in the last minutes."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.v1.arena_pb2 import GetThroughputRequest
from arena.web.charts import Chart, Scale
from arena.web.filters import number
from arena.web.page import Page, PageContext

_STEADY = 5  # samples that a rate is taken over, since slow games end in only some of them


@dataclass(frozen=True, slots=True)
class Panel:
    """One chart of the page, with its headline figure."""

    title: str
    figure: float
    remark: str
    chart: Chart


def throughput(context: PageContext) -> Page:
    """Return the charts of games, moves, bots, lag and forfeits over at most ten minutes."""
    samples = context.client.call(
        context.client.arena.GetThroughput, GetThroughputRequest()
    ).samples
    if not samples:
        return Page("throughput", {"panels": [], "minutes": 0})
    end = samples[-1].end_time.ToMilliseconds()
    ages = [(sample.end_time.ToMilliseconds() - end) / 60_000 for sample in samples]
    minutes = next((n for n in (2, 4, 6) if n >= -ages[0]), 10)
    seconds = [sample.duration_ms / 1000 for sample in samples]

    def chart(values: Sequence[float]) -> Chart:
        line = [(age, value) for age, value in zip(ages, values, strict=True) if age >= -minutes]
        return Chart.of([line], (-minutes, 0), Scale.over([0, *values], 4))

    def level(title: str, values: Sequence[float], remark: str = "") -> Panel:
        return Panel(title, values[-1], f"{remark}at most {number(max(values), 1)}", chart(values))

    def rate(title: str, counts: Sequence[int]) -> Panel:
        spans = (slice(max(0, n + 1 - _STEADY), n + 1) for n in range(len(counts)))
        rates = [sum(counts[span]) / sum(seconds[span]) for span in spans]
        return level(title, rates, f"{sum(counts):,} in these {minutes} minutes, ")

    forfeits = [sample.forfeits for sample in samples]
    panels = [
        rate("Games a second", [sample.games for sample in samples]),
        rate("Moves a second", [sample.moves for sample in samples]),
        level("Games running", [sample.games_running for sample in samples]),
        level("Games pending", [sample.games_pending for sample in samples]),
        level("Bots connected", [sample.bots_connected for sample in samples]),
        level("Referee lag in ms", [sample.lag_ms for sample in samples], "99th percentile, "),
        Panel(
            "Forfeits",
            sum(forfeits),
            f"in these {minutes} minutes, no-shows included",
            chart(forfeits),
        ),
    ]
    return Page("throughput", {"panels": panels, "minutes": minutes})
