"""Serving the Prometheus metrics, with the gauges that are read from the active server."""

from collections.abc import Callable
from functools import partial

import prometheus_client

from arena.common import metrics
from arena.common.errors import ArenaError
from arena.server.wiring import Parts

# The exporter's thread reads these, so each copies what it walks through.
_GAUGES: dict[prometheus_client.Gauge, Callable[[Parts], float]] = {
    metrics.ACTIVE: lambda parts: 1,
    metrics.RUNNING: lambda parts: len(parts.live_games.games),
    metrics.PENDING: lambda parts: parts.scheduler.count_pending(),
    metrics.HELD: lambda parts: parts.scheduler.count_held(),
    metrics.STALL_SECONDS: lambda parts: parts.scheduler.longest_stall(),
    metrics.LADDER_BACKLOG: lambda parts: parts.director.count_backlog(),
    metrics.RESULTS_BACKLOG: lambda parts: parts.results.backlog,
    metrics.RESULTS_LAG_SECONDS: lambda parts: parts.results.lag,
    metrics.CONNECTED: lambda parts: len(parts.lobby.online),
    metrics.HOSTED: lambda parts: parts.versions.count_hosted(),
    metrics.TRIALS_PENDING: lambda parts: len(parts.versions.pending),
    metrics.RUNNERS: lambda parts: sum(bool(r.about.cores) for r in parts.runner_pool.runners),
    metrics.RUNNER_CORES: lambda parts: parts.runner_pool.cores,
    metrics.RUNNER_JOBS: lambda parts: sum(len(r.jobs) for r in parts.runner_pool.runners),
}


def serve_metrics(host: str, port: int, active: Callable[[], Parts | None]) -> str:
    """Serve /metrics from a thread, and return its HOST:PORT.

    The gauges read 0 while `active` returns None.
    """

    def measured(measure: Callable[[Parts], float]) -> float:
        return measure(parts) if (parts := active()) else 0

    for gauge, measure in _GAUGES.items():
        gauge.set_function(partial(measured, measure))
    try:
        server, _ = prometheus_client.start_http_server(port, host)
    except OSError as error:
        raise ArenaError(
            f"Cannot serve metrics on {host}:{port}: {error.strerror}. "
            "If another arena is running, stop it or choose another --metrics-port."
        ) from None
    return f"{host}:{server.server_port}"
