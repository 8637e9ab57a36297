"""Every Prometheus metric. No label ever holds a bot, a game or a tournament."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

from prometheus_client import REGISTRY, Counter, Gauge, Histogram, disable_created_metrics
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from arena.rules.record import FORFEITS

disable_created_metrics()  # type: ignore[no-untyped-call]

_QUICK = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1, 5)


class _Turns(Collector):
    """The metrics that change on every turn, kept as plain numbers.

    The library's own metrics take locks, which would cost 5% of a move.
    """

    _BOUNDS_MS = (1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 15_000, 60_000)

    def __init__(self) -> None:
        self._counts = [0] * (len(self._BOUNDS_MS) + 1)
        self._total_ms = self._moves = 0
        self._is_ignoring = False

    def count(self, ms: int, legal: bool) -> None:
        """Count a turn that was charged `ms` milliseconds, and also a move if it was legal."""
        if self._is_ignoring:
            return
        self._counts[bisect_left(self._BOUNDS_MS, ms)] += 1
        self._total_ms += ms
        self._moves += legal

    @contextmanager
    def ignoring(self) -> Iterator[None]:
        """Count no turn during the block, which must not wait for anything."""
        self._is_ignoring = True
        try:
            yield
        finally:
            self._is_ignoring = False

    def collect(self) -> Iterator[Metric]:
        """Yield the counter of moves and the histogram of their times, for Prometheus to scrape."""
        yield CounterMetricFamily("arena_moves_total", "Legal actions played.", self._moves)
        bounds = [*(str(ms / 1000) for ms in self._BOUNDS_MS), "+Inf"]
        buckets = list(zip(bounds, accumulate(self._counts), strict=True))
        yield HistogramMetricFamily(
            "arena_move_seconds", "Time charged for a turn.", buckets, self._total_ms / 1000
        )


TURNS = _Turns()
REGISTRY.register(TURNS)
GAMES = Counter("arena_games_total", "Games stored, walkovers included.")
INTERRUPTED = Counter("arena_games_interrupted_total", "Games that the arena stopped.")
FORFEITED = Counter("arena_forfeits_total", "Seats that forfeited.", ["reason"])
RUNNING = Gauge("arena_games_running", "Games being played or stored.")
PENDING = Gauge("arena_games_pending", "Games waiting to start, unless their tournament is paused.")
CONNECTED = Gauge("arena_bots_connected", "Bots with at least one stream.")
ACTIVE = Gauge("arena_active", "1 while this server holds the lease.")
LAG_SECONDS = Histogram(
    "arena_referee_lag_seconds", "How late the referee's heartbeat ran.", buckets=_QUICK
)
COMMIT_SECONDS = Histogram(
    "arena_commit_seconds", "Time from a game's end until it is stored.", buckets=_QUICK
)
REDIS_ERRORS = Counter("arena_redis_errors_total", "Redis commands that failed.")
RPCS = Counter("arena_rpcs_total", "Calls that have ended.", ["method", "code"])
RPC_SECONDS = Histogram("arena_rpc_seconds", "Duration of calls.", ["method"], buckets=_QUICK)
RUNNERS = Gauge("arena_runners_connected", "Runners that can run bots.")
RUNNER_CORES = Gauge("arena_runner_cores", "Jobs that the runners can do at once.")
RUNNER_JOBS = Gauge("arena_runner_jobs", "Games and trials on runners now.")
RUNNER_FAILURES = Counter("arena_runner_failures_total", "Jobs that a runner could not do.")
HOSTED = Gauge("arena_bots_hosted", "Bots with a current submitted version.")
TRIALS_PENDING = Gauge("arena_trials_pending", "Submissions without a verdict.")
TRIALS = Counter("arena_trials_total", "Trials that have ended.", ["verdict"])
HELD = Gauge("arena_games_held", "Games that are held for the organiser.")
STALL_SECONDS = Gauge(
    "arena_tournament_stall_seconds", "The longest that an unpaused tournament has stood still."
)
RESULTS_BACKLOG = Gauge("arena_results_backlog", "Games and voids that have yet to be counted.")
RESULTS_LAG_SECONDS = Gauge(
    "arena_results_lag_seconds", "How far standings and ratings are behind the stored games."
)
RESULTS_WORKER_FAILURES = Counter(
    "arena_results_worker_failures_total", "Times that the results worker ended by itself."
)
LADDER_GAMES = Counter("arena_ladder_games_total", "Games stored by the ladders.", ["kind"])
LADDER_BACKLOG = Gauge("arena_ladder_backlog", "Versions that need more games on the ladders.")
TIME_TO_RATING_SECONDS = Histogram(
    "arena_time_to_rating_seconds",
    "Time from a submission until its rating on a ladder is no longer provisional.",
    buckets=(10, 20, 30, 60, 120, 300, 600, 1800, 3600, 4 * 3600, 24 * 3600),
)

for _kind in ("rated", "comparison"):
    LADDER_GAMES.labels(_kind)
for _verdict in ("passed", "failed"):
    TRIALS.labels(_verdict)
for _reason in FORFEITS:
    FORFEITED.labels(_reason)
