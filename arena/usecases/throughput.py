"""The last minutes of the server's metrics, for those who have no Prometheus."""

import asyncio
import time
from collections import deque
from typing import NamedTuple

from prometheus_client.registry import Collector

from arena.common import metrics
from arena.v1.arena_pb2 import ThroughputSample

_EVERY = 2  # seconds
_KEPT = 300


class _Totals(NamedTuple):
    time: float
    games: int
    moves: int
    forfeits: int
    beats: dict[float, float]
    """How many heartbeats ran at most so many seconds late."""


class Throughput:
    """Samples the metrics every two seconds, for as long as the running loop lives."""

    def __init__(self) -> None:
        self.samples: deque[ThroughputSample] = deque(maxlen=_KEPT)
        self._loop = asyncio.get_running_loop()
        self._loop.call_later(_EVERY, self._sample, _totals())

    def _sample(self, before: _Totals) -> None:
        now = _totals()
        self._loop.call_later(_EVERY, self._sample, now)
        beats = {bound: count - before.beats[bound] for bound, count in now.beats.items()}
        *bounds, everything = beats
        lag = next((b for b in bounds if beats[b] >= 0.99 * beats[everything]), bounds[-1])
        sample = ThroughputSample(
            duration_ms=round(1000 * (now.time - before.time)),
            games=now.games - before.games,
            moves=now.moves - before.moves,
            forfeits=now.forfeits - before.forfeits,
            games_running=_value(metrics.RUNNING),
            games_pending=_value(metrics.PENDING),
            bots_connected=_value(metrics.CONNECTED),
            lag_ms=1000 * lag if beats[everything] else 0,
        )
        sample.end_time.GetCurrentTime()
        self.samples.append(sample)


def _totals() -> _Totals:
    [lag] = metrics.LAG_SECONDS.collect()
    beats = {float(s.labels["le"]): s.value for s in lag.samples if "le" in s.labels}
    games, moves, forfeits = map(_value, (metrics.GAMES, metrics.TURNS, metrics.FORFEITED))
    return _Totals(time.monotonic(), games, moves, forfeits, beats)


def _value(metric: Collector) -> int:
    """Return the sum, over all labels, of the metric's first family."""
    return int(sum(sample.value for sample in next(iter(metric.collect())).samples))
